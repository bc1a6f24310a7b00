import { Callout } from "@blueprintjs/core";

import { errorMessage } from "./toast";

/** Shows why a form was refused, or nothing if there is no error. */
export const Refusal = ({ error }: { error: unknown }) =>
  !!error && (
    <Callout compact intent="danger" role="alert">
      {errorMessage(error)}
    </Callout>
  );
