import { Icon } from "@blueprintjs/core";
import { Handle, type NodeProps, Position } from "@xyflow/react";
import { type CSSProperties, memo, type MouseEvent } from "react";
import { useShallow } from "zustand/shallow";

import { NodeName } from "../../canvas/NodeName";
import { openPopupBelow } from "../../canvas/popup";
import { FailingTests } from "../../node-tests/FailingTests";
import { NODE_KINDS } from "../../nodes/kinds";
import { NodeStatus, useStatus } from "../../nodes/NodeStatus";
import { makerId, useOutputs } from "../../nodes/outputs";
import { useWorkbook } from "../../workbook-state/context";
import { useUi } from "../../workbook-state/ui";
import { ModeMark } from "../modes/CanvasMarks";
import { OutsideMark } from "../modes/Outside";
import { NodeMenuItems } from "../NodeMenu";
import "./card.css";
import { CardBody } from "./CardBody";
import { ChildHandle } from "./ChildHandle";
import { NameInput } from "./NameInput";
import { Port } from "./Port";

const MAX_FACES = 3;

/** xyflow renders this on every step of a drag, so it only hands over what the card depends on. */
export const Card = ({ id, selected }: NodeProps) => <LiveCard id={id} selected={selected} />;

const LiveCard = memo(function LiveCard({ id, selected }: { id: string; selected: boolean }) {
  const node = useWorkbook((state) => state.nodes[id]);
  const group = useWorkbook((state) => state.groups.find((group) => group.id === node?.group));
  const editable = useWorkbook((state) => !state.info?.cannot_edit);
  const renaming = useUi((ui) => ui.renaming === id);
  const job = useWorkbook((state) => state.states[id]?.job?.id);
  const status = useStatus(id);
  const outputs = useOutputs(id);
  if (!node) return null;
  const kind = NODE_KINDS[node.kind];

  function openMenu(event: MouseEvent) {
    event.stopPropagation();
    openPopupBelow(event.currentTarget, <NodeMenuItems onCanvas ids={[id]} />);
  }

  return (
    <div
      className="canvas-card card"
      role="group"
      aria-label={`${node.name}, ${kind.label}`}
      aria-current={selected}
      data-node={node.name}
      data-state={status.name}
      data-saved={node.saved || outputs.length > 0}
      data-ports={outputs.length > 0}
      data-job={job}
      style={{ "--group": group?.color } as CSSProperties}
    >
      <header className="row" onDoubleClick={() => editable && useUi.setState({ renaming: id })}>
        <Icon icon={node.template ? "cube" : kind.icon} size={13} />
        {renaming ? <NameInput node={node} /> : <NodeName name={node.name} title={node.name} />}
        <OutsideMark node={node} />
        {node.saved && (
          <Icon
            icon="floppy-disk"
            size={11}
            className="card-saved"
            title="Saved as a dataset"
            htmlTitle="Saved as a dataset"
          />
        )}
        <span className="card-kind">{kind.label}</span>
        <button className="card-more nodrag" tabIndex={-1} aria-label={`Actions for ${node.name}`} onClick={openMenu}>
          <Icon icon="more" size={13} />
        </button>
      </header>
      {outputs.length ? <div className="card-body" /> : <CardBody node={node} status={status} />}
      {outputs.map((output, at) => (
        <Port key={output.id} output={output} at={at} editable={editable} />
      ))}
      <footer className="row">
        <NodeStatus id={id} />
        <ModeMark node={node} />
        {node.tests.length > 0 && <FailingTests id={id} />}
        {group && (
          <span className="card-group ellipsis" title={`Colour group: ${group.name}`}>
            {group.name}
          </span>
        )}
        {status.progress !== undefined && <progress value={status.progress} aria-label="Progress" />}
      </footer>
      <Faces id={id} />
      {kind.takesInputs && <Handle type="target" position={Position.Left} isConnectable={editable} />}
      {!outputs.length && <ChildHandle node={node} editable={editable} />}
    </div>
  );
});

function Faces({ id }: { id: string }) {
  const users = useWorkbook(
    useShallow(({ peers, nodes }) => [
      ...new Set(
        Object.values(peers).flatMap((peer) => (peer.node && makerId(nodes, peer.node) === id ? peer.user : [])),
      ),
    ]),
  );
  if (!users.length) return null;
  return (
    <div className="card-faces row" role="note" aria-label={`Also here: ${users.join(", ")}`} title={users.join(", ")}>
      {users.slice(0, MAX_FACES).map((user) => (
        <span key={user} className="ellipsis">
          {user}
        </span>
      ))}
      {users.length > MAX_FACES && <span>+{users.length - MAX_FACES}</span>}
    </div>
  );
}
