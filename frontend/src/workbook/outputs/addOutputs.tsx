import { HTMLSelect } from "@blueprintjs/core";

import { readersOf } from "../../nodes/outputs";
import { ask, fetchDependents } from "../../resources/changes/confirming";
import { showError } from "../../ui/toast";
import type { WorkbookSession } from "../../workbook-state/session";
import type { Edit, Node } from "../../workbook-state/types";
import { reveal, useUi } from "../../workbook-state/ui";
import { offerToRenameDataset } from "../commands/actions";
import "./outputs.css";

/** Opens the node's Outputs tab, ready for a name. */
export function showOutputs(id: string) {
  reveal(id);
  useUi.setState((ui) => ({ logicTab: "outputs", focusEditor: ui.focusEditor + 1 }));
}

/** Adds outputs, and says whether it did. If one is to take over a dataset or readers, it asks first. */
export async function addOutputs(session: WorkbookSession, node: Node, names: string[]) {
  const first = await chooseFirst(session, node, names).catch(showError);
  if (!first) return false;
  const edits = [...new Set([first, ...names])].map((name): Edit => ({ op: "add_output", node: node.id, name }));
  if (!(await session.edit(...edits))) return false;
  const heir = node.saved && Object.values(session.state.nodes).find((other) => other.dataset_of === node.id);
  if (heir && heir.name !== node.name)
    offerToRenameDataset(session, { ...heir, name: node.name }, heir.name).catch(showError);
  return true;
}

async function chooseFirst({ state, branch }: WorkbookSession, node: Node, names: string[]) {
  const dataset = node.saved ? state.states[node.id]?.dataset : null;
  const readers = readersOf(state.nodes, node.id).map(({ name }) => name);
  let first = names.includes(node.name) ? node.name : names[0];
  if (!node.saved && !readers.length) return first;
  const taken = [
    node.saved && `the dataset ${dataset?.name ?? `of ${node.name}`}`,
    readers.length > 0 && `the ${readers.length > 1 ? "readers" : "reader"} ${readers.join(", ")}`,
  ];
  const answer = await ask({
    text: (
      <>
        A node with outputs has no result of its own. The output{" "}
        {names.length > 1 ? (
          <HTMLSelect
            className="output-choice"
            aria-label="Output that takes over"
            options={names}
            defaultValue={first}
            onChange={({ target }) => (first = target.value)}
          />
        ) : (
          <strong>{first}</strong>
        )}{" "}
        takes over {taken.filter(Boolean).join(" and ")}.
      </>
    ),
    confirmText: names.length > 1 ? "Add outputs" : "Add output",
    icon: "fork",
    isHarmless: true,
    dependents: await fetchDependents({ ids: dataset ? [dataset.id] : [], branch }),
    consequence: "What depends on the dataset gets that output's rows from the next run on:",
  });
  return answer && first;
}
