import { Callout } from "@blueprintjs/core";

import { errorMessage } from "./toast";

/** Why a form was turned down. Nothing without an error. */
export const Refusal = ({ error }: { error: unknown }) =>
  !!error && (
    <Callout compact intent="danger" role="alert">
      {errorMessage(error)}
    </Callout>
  );
