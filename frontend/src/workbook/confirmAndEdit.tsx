import { withOutputs } from "../nodes/outputs";
import { ask, fetchDependents } from "../resources/changes/confirming";
import { countDependents } from "../resources/changes/Dependents";
import { countOf } from "../ui/time";
import { showError } from "../ui/toast";
import type { WorkbookSession } from "../workbook-state/session";
import type { Edit } from "../workbook-state/types";

/** Makes edits that may delete or unsave nodes. If others use their datasets, it asks first. */
export async function confirmAndEdit(session: WorkbookSession, ...edits: Edit[]) {
  const { nodes, states } = session.state;
  const ended = edits.flatMap((edit) =>
    edit.op === "delete" || (edit.op === "update" && edit.saved === false) ? edit.ids : [],
  );
  const datasets = withOutputs(nodes, ended).flatMap((id) => (nodes[id]?.saved && states[id]?.dataset) || []);
  const verb = edits.some(({ op }) => op === "delete") ? "Delete" : "Stop saving";
  if (datasets.length && !(await isAgreed(session, datasets, verb).catch(showError))) return;
  return session.edit(...edits);
}

async function isAgreed({ branch }: WorkbookSession, datasets: { id: string; name: string }[], verb: string) {
  const dependents = await fetchDependents({ ids: datasets.map(({ id }) => id), branch });
  if (countDependents(dependents) === 0) return true;
  return ask({
    text: (
      <>
        <strong>{datasets.length === 1 ? datasets[0].name : countOf(datasets.length, "dataset")}</strong> will no longer
        be built on {branch}.
      </>
    ),
    confirmText: verb,
    icon: "warning-sign",
    dependents,
    consequence: "What depends on it is left with the data that was last written:",
  });
}
