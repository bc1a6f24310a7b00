import { useNavigate } from "react-router";

import { NameDialog } from "../resources/changes/NameDialog";
import { showError } from "../ui/toast";
import type { WorkbookSession } from "../workbook-state/session";
import type { Edit } from "../workbook-state/types";
import { branchUrl, carryEdits, createBranch } from "./branches";

interface Props {
  session: WorkbookSession;
  initial?: string;
  /** A protected branch refused these edits. */
  refused?: Edit[];
}

export function NewBranchDialog({ session, initial, refused }: Props) {
  const navigate = useNavigate();

  async function create(name: string) {
    await createBranch(session, name);
    await carryEdits(session, name, refused ?? []).catch(showError);
    const added = refused?.find((edit) => edit.op === "add_node");
    await navigate(branchUrl(session.id, name, added?.id ?? session.state.selection[0]));
  }

  return (
    <NameDialog
      title={refused ? `${session.branch} is protected` : "New branch"}
      confirmText="Create branch"
      initial={initial}
      onSubmit={create}
    >
      <span className="muted">
        {refused && "Make your change on a new branch, and merge it when it is ready. "}
        The branch starts with the code and the results of {session.branch}
        {refused && ", and with your change"}.
      </span>
    </NameDialog>
  );
}
