import { Button, Callout } from "@blueprintjs/core";
import type { UseMutationResult } from "@tanstack/react-query";

import { keepInView } from "../ui/keepInView";
import { errorMessage } from "../ui/toast";

type Test = Pick<UseMutationResult<string>, "data" | "error" | "reset">;

/** Shows what answered a test of a connection, or why nothing did. */
export const TestOutcome = ({ test: { data, error, reset } }: { test: Test }) =>
  (data || error) && (
    <div ref={keepInView} className="connection-outcome">
      <Callout compact intent={error ? "danger" : "success"} className="connection-offer">
        <span className="grow" role={error ? "alert" : "status"} aria-label="Outcome of the test">
          {error ? errorMessage(error) : data}
        </span>
        <Button size="small" variant="minimal" icon="cross" aria-label="Dismiss" onClick={reset} />
      </Callout>
    </div>
  );
