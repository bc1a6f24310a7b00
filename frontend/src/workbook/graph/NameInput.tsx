import { useState } from "react";

import { focusCanvas } from "../../canvas/focus";
import { useSession } from "../../workbook-state/context";
import type { Node } from "../../workbook-state/types";
import { useUi } from "../../workbook-state/ui";
import { renameNode } from "../commands/actions";

export function NameInput({ node }: { node: Node }) {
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
