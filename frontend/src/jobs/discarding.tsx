import { Alert } from "@blueprintjs/core";

import { ApiError, type Schemas } from "../api/client";
import { closeDialog, openDialog } from "../ui/dialogs";
import { formatCount } from "../ui/time";
import "./discarding.css";

type Discard = Omit<Schemas["Discard"], "mark">;

const MAX_LISTED = 50;

interface Asked {
  discards: Discard[];
  again?: boolean;
  /** This names a change that runs nothing itself, and leaves the rebuild to the next run or build. */
  change?: string;
}

/** Starts a run, a build or a change. If it would discard history, the user is asked, and backing out gives undefined. */
export async function askingFirst<T>(start: (agreed: string) => Promise<T>, change?: string): Promise<T | undefined> {
  for (let agreed = ""; ;) {
    try {
      return await start(agreed);
    } catch (error) {
      if (!(error instanceof ApiError && error.body.discards)) throw error;
      if (!(await agreesTo({ discards: error.body.discards as Discard[], again: agreed !== "", change }))) return;
      agreed = String(error.body.agree);
    }
  }
}

export const agreesTo = (asked: Asked) =>
  new Promise<boolean>((answer) => openDialog(<Question {...asked} onAnswer={answer} />));

function Question({ discards, again, change, onAnswer }: Asked & { onAnswer: (isAgreed: boolean) => void }) {
  return (
    <Alert
      isOpen
      className="discard-question"
      intent="danger"
      icon="reset"
      confirmButtonText={change ?? "Rebuild from all rows"}
      cancelButtonText="Cancel"
      canEscapeKeyCancel
      onClose={(isAgreed) => {
        closeDialog();
        onAnswer(isAgreed);
      }}
    >
      {again && <p>Something changed while you were looking, so nothing was started.</p>}
      <p>
        {change ? "After this, the next run or build" : "This"} rebuilds the following from all rows, in place of the
        rows gathered so far:
      </p>
      <Discards discards={discards} />
    </Alert>
  );
}

/** Names the datasets whose history is discarded, and says what that costs. */
export function Discards({ discards }: { discards: Discard[] }) {
  const forGood = discards.filter((each) => !each.takes_new_rows).map((each) => each.name);
  const which = forGood.length > 3 ? `${formatCount(forGood.length)} of them` : forGood.join(", ");
  return (
    <div className="discards">
      <ul aria-label="Rebuilt from all rows">
        {discards.slice(0, MAX_LISTED).map(({ name, why }, at) => (
          <li key={at}>
            <b>{name}:</b> <span className="muted">{why}</span>
          </li>
        ))}
        {discards.length > MAX_LISTED && (
          <li className="muted">and {formatCount(discards.length - MAX_LISTED)} more</li>
        )}
      </ul>
      <p>
        {which && <b>The earlier batches of {which} can't be made again. </b>}
        Only what the inputs hold now is read. The present rows stay in the dataset's history until retention removes
        them.
      </p>
    </div>
  );
}
