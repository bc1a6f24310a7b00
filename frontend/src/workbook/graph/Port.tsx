import type { MouseEvent } from "react";

import { PORT, portTop } from "../../canvas/layout";
import { openPopup } from "../../canvas/popup";
import { useStatus } from "../../nodes/NodeStatus";
import { useSession, useWorkbook } from "../../workbook-state/context";
import type { Node } from "../../workbook-state/types";
import { useUi } from "../../workbook-state/ui";
import { NodeMenuItems } from "../NodeMenu";
import { OutputFacts } from "../outputs/OutputFacts";
import { ChildHandle } from "./ChildHandle";
import { NameInput } from "./NameInput";

/** A port is an output's row on its maker's card. xyflow does not know it as a node, so it takes its own clicks. */
export function Port({ output, at, editable }: { output: Node; at: number; editable: boolean }) {
  const session = useSession();
  const { id, name } = output;
  const selected = useWorkbook((state) => state.selection.includes(id));
  const job = useWorkbook((state) => state.states[id]?.job?.id);
  const renaming = useUi((ui) => ui.renaming === id);
  const status = useStatus(id);

  function select(event: MouseEvent) {
    event.stopPropagation();
    const others = session.state.selection.filter((other) => other !== id);
    const adds = event.ctrlKey || event.metaKey || event.shiftKey;
    session.select(!adds ? [id] : selected ? others : [...others, id]);
  }

  function openMenu(event: MouseEvent) {
    event.preventDefault();
    event.stopPropagation();
    openPopup(event, <NodeMenuItems onCanvas ids={selected ? session.state.selection : [id]} />);
  }

  return (
    <div
      className="card-port row"
      role="group"
      aria-label={`${name}, Output`}
      aria-current={selected}
      data-port={id}
      data-node={name}
      data-state={status.name}
      data-job={job}
      // A card's border is one pixel wide.
      style={{ top: portTop(at) - 1, height: PORT }}
      onClick={select}
      onDoubleClick={() => editable && useUi.setState({ renaming: id })}
      onContextMenu={openMenu}
    >
      {renaming ? (
        <NameInput node={output} />
      ) : (
        <strong className="grow ellipsis" title={name}>
          {name}
        </strong>
      )}
      <OutputFacts id={id} />
      <ChildHandle node={output} editable={editable} />
    </div>
  );
}
