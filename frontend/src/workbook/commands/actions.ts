import { api, data } from "../../api/client";
import { layOut, layOutByGroup, positionsOf } from "../../canvas/layout";
import { cardsOf, makerIds, nodesAndPorts, tablesIn } from "../../nodes/outputs";
import { type Direction, neighbour } from "../../nodes/relatives";
import { rename } from "../../resources/changes/changes";
import type { ResourceLink } from "../../resources/useResource";
import { showError, showToast } from "../../ui/toast";
import type { WorkbookSession } from "../../workbook-state/session";
import { type Edit, newId, type Node, type Point } from "../../workbook-state/types";
import { focusEditor, reveal, useUi, whileAdding } from "../../workbook-state/ui";
import { confirmAndEdit } from "../confirmAndEdit";

export const GROUP_COLORS = {
  Teal: "#00a396",
  Orange: "#e8772e",
  Violet: "#9d5cd6",
  Green: "#43a047",
  Rose: "#db2c6f",
  Gold: "#d1980b",
  Sky: "#2b9fd9",
  Brown: "#946638",
  Grey: "#738091",
};

export async function addNode(session: WorkbookSession, kind: Node["kind"], ids: string[], at?: Point) {
  const [id, parents] = [newId(), tablesIn(session.state.nodes, ids)];
  if (!(await whileAdding(session.edit({ op: "add_node", id, kind, parents, at })))) return;
  reveal(id);
  focusEditor();
}

/** A dataset that is here already is shown, not repeated. */
export async function importDatasets(
  session: WorkbookSession,
  datasets: Pick<ResourceLink, "id" | "name">[],
  at?: Point,
) {
  const nodeOf = (dataset: string) => Object.values(session.state.nodes).find((node) => node.dataset === dataset);
  const edits = datasets
    .filter(({ id }) => !nodeOf(id))
    .map(({ id, name }, index): Edit => ({
      op: "add_node",
      id: newId(),
      kind: "import",
      name,
      dataset: id,
      at: index ? null : at,
    }));
  if (!edits.length || (await session.edit(...edits))) reveal(...datasets.flatMap(({ id }) => nodeOf(id)?.id ?? []));
}

/** Renames the node, and returns false if the name was refused. */
export async function renameNode(session: WorkbookSession, id: string, wanted: string): Promise<boolean> {
  const [node, name] = [session.state.nodes[id], wanted.trim()];
  if (!node || !name || name === node.name) return true;
  if (!(await session.edit({ op: "rename", id, name }))) return false;
  if (node.saved) offerToRenameDataset(session, node, name).catch(showError);
  return true;
}

export async function offerToRenameDataset(session: WorkbookSession, node: Node, name: string) {
  // This tab may not have heard yet of the dataset of a node that was saved a moment ago.
  const states = await data(api.GET("/api/workbooks/{id}/states", { params: session.params }));
  const dataset = states[node.id]?.dataset;
  if (dataset?.name !== node.name) return;
  const onClick = () => rename({ ...dataset, kind: "dataset" }, name).catch(showError);
  const action = { text: "Rename it too", onClick };
  showToast({ message: `Its dataset is still named ${dataset.name}.`, action, timeout: 12_000 });
}

export async function deleteNodes(session: WorkbookSession, ids: string[]) {
  const which = ids.length === 1 ? session.state.nodes[ids[0]].name : `${ids.length} nodes`;
  const made = (await confirmAndEdit(session, { op: "delete", ids }))?.made;
  if (made) showToast({ message: `Deleted ${which}.`, action: { text: "Undo", onClick: () => session.undo(made) } });
}

/** Returns the new group's id, unless it was refused. */
export async function addGroup(session: WorkbookSession, ids: string[]) {
  const { groups, nodes } = session.state;
  const colors = Object.values(GROUP_COLORS);
  const color =
    colors.find((color) => groups.every((group) => group.color !== color)) ?? colors[groups.length % colors.length];
  const group = { id: newId(), name: `Group ${groups.length + 1}`, color };
  const joining: Edit[] = ids.length ? [{ op: "update", ids: makerIds(nodes, ids), group: group.id }] : [];
  return (await session.edit({ op: "put_group", group }, ...joining)) ? group.id : undefined;
}

export const fitInView = (ids: string[]) => useUi.setState({ camera: { fit: ids } });

export function layOutAll(session: WorkbookSession, byGroup = false) {
  const { state } = session;
  const groups = state.groups.map((group) => group.id);
  void session.move(byGroup ? layOutByGroup(cardsOf(state), groups) : layOut(cardsOf(state)));
  fitInView(state.order);
}

export function layOutSome(session: WorkbookSession, ids: string[]) {
  const chosen = cardsOf(session.state, ids);
  const others = cardsOf(session.state).filter((card) => chosen.every(({ id }) => id !== card.id));
  void session.move(layOut(chosen, others));
  reveal(...ids);
}

export function nudge(session: WorkbookSession, ids: string[], dx: number, dy: number) {
  const nodes = cardsOf(session.state, ids);
  void session.move(positionsOf(nodes.map(({ id, x, y }) => ({ id, x: x + dx, y: y + dy }))));
  reveal(...ids);
}

/** Selects the next node that way, or the first one if none is selected. */
export function selectNeighbour(session: WorkbookSession, direction: Direction, extend = false) {
  const { selection } = session.state;
  const nodes = nodesAndPorts(session.state);
  const from = nodes.find((node) => node.id === selection.at(-1));
  const to = from ? neighbour(nodes, from, direction) : nodes.at(0);
  if (to) reveal(...(extend ? selection.filter((id) => id !== to.id) : []), to.id);
}
