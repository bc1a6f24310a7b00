import type { ComponentType } from "react";

import { anyNode, type Command, type Target } from "../commands/command";
import { traitsOf } from "../nodes/kinds";
import { openDialog } from "../ui/dialogs";
import { showError } from "../ui/toast";
import type { WorkbookState } from "../workbook-state/types";
import { BindInputsDialog } from "./BindInputs";
import type { ExportProps } from "./CodeExportDialog";
import { JavaExport } from "./JavaExport";
import { PythonExport } from "./PythonExport";

export const placeholderCount = (state: WorkbookState) =>
  Object.values(state.nodes).filter((node) => traitsOf(node).isImport && !node.dataset).length;

const opening =
  (Export: ComponentType<ExportProps>) =>
  ({ session }: Target) =>
    session.settleCode().then(() => openDialog(<Export workbook={session.id} branch={session.branch} />), showError);

export const EXCHANGING = {
  bindInputs: {
    label: "Bind inputs…",
    icon: "link",
    needs: "edit",
    when: ({ state }) => placeholderCount(state),
    run: ({ session }) => openDialog(<BindInputsDialog workbook={session.id} branch={session.branch} />),
  },
  downloadExport: {
    label: "Download as a zip",
    icon: "export",
    run: ({ session }) =>
      session.settleCode().then(() => {
        const href = `/api/workbooks/${session.id}/export?${new URLSearchParams({ branch: session.branch })}`;
        Object.assign(document.createElement("a"), { href, download: "" }).click();
      }, showError),
  },
  exportPython: { label: "Export to Code Repository…", icon: "git-repo", when: anyNode, run: opening(PythonExport) },
  exportJava: { label: "Export code (Java)…", icon: "code-block", when: anyNode, run: opening(JavaExport) },
} satisfies Record<string, Command>;
