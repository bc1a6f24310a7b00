import { Button, DialogBody, DialogFooter } from "@blueprintjs/core";

import { closeDialog } from "../ui/dialogs";
import { InstantDialog } from "../ui/InstantDialog";

/** Asks before a merge's preview runs nodes that reach outside. `run` gets the names that were agreed to. */
export function OutsideQuestion({ names, run }: { names: string[]; run: (agreed: string[]) => void }) {
  const answer = (agreed: string[]) => () => {
    closeDialog();
    run(agreed);
  };
  return (
    <InstantDialog icon="globe-network" title="Run nodes that reach outside?" onClose={closeDialog}>
      <DialogBody>
        <p>These nodes have opened a connection, or are set to read outside data:</p>
        <ul className="merge-outside mono">
          {names.map((name) => (
            <li key={name}>{name}</li>
          ))}
        </ul>
        <p>
          A preview can't take back what they write there. If you skip them, the nodes and tests that need them are
          skipped too.
        </p>
      </DialogBody>
      <DialogFooter
        actions={
          <>
            <Button intent="warning" text="Run them" onClick={answer(names)} />
            <Button autoFocus intent="primary" text="Skip them" onClick={answer([])} />
          </>
        }
      />
    </InstantDialog>
  );
}
