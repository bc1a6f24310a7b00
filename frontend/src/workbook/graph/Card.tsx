import { Icon } from "@blueprintjs/core";
import { Handle, type NodeProps, Position } from "@xyflow/react";
import { type CSSProperties, memo, type MouseEvent, type ReactNode, useState } from "react";
import { useShallow } from "zustand/shallow";

import { focusCanvas } from "../../canvas/focus";
import { NodeName } from "../../canvas/NodeName";
import { openPopupBelow } from "../../canvas/popup";
import { NODE_KINDS } from "../../nodes/kinds";
import { NodeStatus, useStatus } from "../../nodes/NodeStatus";
import { useSession, useWorkbook } from "../../workbook-state/context";
import type { Node } from "../../workbook-state/types";
import { useUi } from "../../workbook-state/ui";
import { renameNode } from "../commands/actions";
import { ModeMark } from "../modes/CanvasMarks";
import { NodeMenuItems, TransformItems } from "../NodeMenu";
import "./card.css";
import { CardBody } from "./CardBody";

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
  if (!node) return null;
  const kind = NODE_KINDS[node.kind];

  const opens = (items: ReactNode) => (event: MouseEvent) => {
    event.stopPropagation();
    openPopupBelow(event.currentTarget, items);
  };

  return (
    <div
      className="canvas-card card"
      role="group"
      aria-label={`${node.name}, ${kind.label}`}
      aria-current={selected}
      data-node={node.name}
      data-state={status.name}
      data-saved={node.saved}
      data-job={job}
      style={{ "--group": group?.color } as CSSProperties}
    >
      <header className="row" onDoubleClick={() => editable && useUi.setState({ renaming: id })}>
        <Icon icon={node.template ? "cube" : kind.icon} size={13} />
        {renaming ? <NameInput node={node} /> : <NodeName name={node.name} title={node.name} />}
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
        <button
          className="card-more nodrag"
          tabIndex={-1}
          aria-label={`Actions for ${node.name}`}
          onClick={opens(<NodeMenuItems onCanvas ids={[id]} />)}
        >
          <Icon icon="more" size={13} />
        </button>
      </header>
      <CardBody node={node} status={status} />
      <footer className="row">
        <NodeStatus id={id} />
        <ModeMark node={node} />
        {group && (
          <span className="card-group ellipsis" title={`Colour group: ${group.name}`}>
            {group.name}
          </span>
        )}
        {status.progress !== undefined && <progress value={status.progress} aria-label="Progress" />}
      </footer>
      <Faces id={id} />
      {kind.takesInputs && <Handle type="target" position={Position.Left} isConnectable={editable} />}
      <Handle type="source" position={Position.Right} isConnectable={editable}>
        {editable && (
          <button
            className="card-add"
            tabIndex={-1}
            aria-label={`Add a child of ${node.name}`}
            title="Click to add a child, or drag to connect"
            onClick={opens(<TransformItems ids={[id]} />)}
          >
            <Icon icon="plus" size={12} />
          </button>
        )}
      </Handle>
    </div>
  );
});

function NameInput({ node }: { node: Node }) {
  const session = useSession();
  const [name, setName] = useState(node.name);
  const [sending, setSending] = useState(false);
  const close = () => useUi.setState((ui) => (ui.renaming === node.id ? { renaming: null } : ui));

  async function submit() {
    setSending(true);
    const accepted = await renameNode(session, node.id, name);
    setSending(false);
    return accepted;
  }

  return (
    <input
      autoFocus
      className="grow nodrag"
      aria-label="Node name"
      spellCheck={false}
      value={name}
      readOnly={sending}
      onChange={(event) => setName(event.target.value)}
      onFocus={(event) => event.target.select()}
      onClick={(event) => event.stopPropagation()}
      onBlur={() => useUi.getState().renaming === node.id && !sending && submit().then(close)}
      onKeyDown={async (event) => {
        if (event.key !== "Enter" && event.key !== "Escape") return;
        event.preventDefault();
        const input = event.currentTarget;
        // A refused name stays, to be corrected.
        if (event.key === "Enter" && (sending || !(await submit()))) return;
        const hadFocus = document.activeElement === input;
        close();
        if (hadFocus) focusCanvas();
      }}
    />
  );
}

function Faces({ id }: { id: string }) {
  const users = useWorkbook(
    useShallow(({ peers }) => [
      ...new Set(Object.values(peers).flatMap((peer) => (peer.node === id ? peer.user : []))),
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
