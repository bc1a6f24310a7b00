import { Button, Dialog } from "@blueprintjs/core";
import { useState } from "react";

import { Status } from "../builds/Status";
import { PauseBanner } from "../shell/PauseBanner";
import { Waiting } from "../table/Notice";
import { closeDialog } from "../ui/dialogs";
import { Pager } from "../ui/Pager";
import { countOf } from "../ui/time";
import { OnFormChanged, useCarefulClose } from "../ui/useCarefulClose";
import type { Highlighter } from "./Plan";
import { ScheduleForm } from "./ScheduleForm";
import { newDefinition, PAGE, type Scope, useSchedules } from "./schedules";
import "./schedules.css";
import { Paused, ScheduleView } from "./ScheduleView";

/** More ids would exceed the length of address that proxies accept. */
const MAX_FILTERED = 100;

interface Props {
  scope: Scope;
  /** The form of a new schedule shows first, in place of the list. */
  startsNew?: boolean;
}

/** Lists the schedules of some datasets, and offers to make one. `highlight` says that it is beside a graph. */
export function ScheduleManager({ scope, startsNew, highlight }: Props & { highlight?: Highlighter }) {
  const [open, setOpen] = useState(startsNew ? "new" : undefined);
  const selection = highlight && scope.datasets;
  if (open === "new") {
    return (
      <ScheduleForm
        initial={newDefinition(scope)}
        names={scope.datasets}
        selection={selection}
        highlight={highlight}
        onClose={(saved) => setOpen(saved?.id)}
      />
    );
  }
  if (open)
    return <ScheduleView id={open} selection={selection} highlight={highlight} onClose={() => setOpen(undefined)} />;
  const ids = Object.keys(scope.datasets);
  return <List key={ids.join()} datasets={ids.length > MAX_FILTERED ? [] : ids} onOpen={setOpen} />;
}

function List({ datasets, onOpen }: { datasets: string[]; onOpen: (id: string) => void }) {
  const [offset, setOffset] = useState(0);
  const { data: found, error, refetch } = useSchedules({ datasets, offset });
  const which = datasets.length === 1 ? "this dataset" : "these datasets";
  return (
    <div className="schedule-pane">
      <PauseBanner />
      <Button intent="primary" icon="plus" text="Create new schedule" onClick={() => onOpen("new")} />
      {!found ? (
        <Waiting error={error} retry={refetch} />
      ) : (
        <>
          <span className="muted">
            {found.total ? countOf(found.total, "schedule") : "No schedule"}
            {datasets.length > 0 && ` for ${which}`}
          </span>
          <ul className="schedule-list" aria-label="Schedules">
            {found.items.map(({ id, definition, words, paused, server_paused, last_run }) => (
              <li key={id}>
                <button onClick={() => onOpen(id)}>
                  <span className="row">
                    <b className="grow ellipsis">{definition.name}</b>
                    {paused || server_paused ? (
                      <Paused paused={paused} />
                    ) : (
                      last_run && <Status status={last_run.status} />
                    )}
                  </span>
                  <span className="muted">{words}</span>
                </button>
              </li>
            ))}
          </ul>
          <Pager size={PAGE} offset={offset} total={found.total} onChange={setOffset} />
        </>
      )}
    </div>
  );
}

export function SchedulesDialog(props: Props) {
  const [isChanged, setChanged] = useState(false);
  const { onClose, question } = useCarefulClose(isChanged, closeDialog);
  return (
    <>
      <Dialog
        isOpen
        className="schedule-dialog"
        title="Manage Schedules"
        icon="calendar"
        canOutsideClickClose={false}
        onClose={onClose}
      >
        <div className="schedule-scroll">
          <OnFormChanged value={setChanged}>
            <ScheduleManager {...props} />
          </OnFormChanged>
        </div>
      </Dialog>
      {question}
    </>
  );
}
