import { boundsOf } from "../../canvas/layout";
import { cardsOf, makerIds, withOutputs } from "../../nodes/outputs";
import { showError, showToast } from "../../ui/toast";
import type { WorkbookSession } from "../../workbook-state/session";
import { type Node, placedNodes, type Point, shownText, type WorkbookState } from "../../workbook-state/types";
import { reveal, whileAdding } from "../../workbook-state/ui";

const OPENING = '{"flintbook_nodes":';

/** Returns the nodes as the user sees them, with what was just typed, and with their outputs. */
export const copiesOf = (state: WorkbookState, ids: string[]): Node[] =>
  placedNodes(state, withOutputs(state.nodes, ids)).map((node) => ({
    ...node,
    code: shownText(state, node.id, "code"),
    recipe: JSON.parse(shownText(state, node.id, "recipe")),
    tests: JSON.parse(shownText(state, node.id, "tests")),
    description: shownText(state, node.id, "description"),
  }));

export function writeNodes(event: ClipboardEvent, state: WorkbookState, ids: string[]) {
  event.clipboardData?.setData("text/plain", `${OPENING}${JSON.stringify(copiesOf(state, ids))}}`);
  event.preventDefault();
}

/** Copies through a copy event, since navigator.clipboard is missing on plain HTTP. */
export function copyNodes(session: WorkbookSession, ids: string[]) {
  const write = (event: ClipboardEvent) => writeNodes(event, session.state, ids);
  addEventListener("copy", write, { capture: true });
  document.execCommand("copy");
  removeEventListener("copy", write, { capture: true });
}

export async function pasteNodes(session: WorkbookSession, nodes: Node[], at?: Point) {
  const before = session.state.nodes;
  // Another workbook's places mean nothing here.
  if (!at && session.state.order.length && nodes.some((node) => !(node.id in before))) {
    const { x, y } = boundsOf(cardsOf(session.state));
    at = { x, y };
  }
  const edited = await whileAdding(session.edit({ op: "paste", nodes, at }));
  const added = session.state.order.filter((id) => !(id in before));
  if (edited?.made) reveal(...makerIds(session.state.nodes, added));
  else if (edited) showToast({ message: "That dataset is in this workbook already." });
}

export async function pasteText(session: WorkbookSession, text: string, at?: Point) {
  if (!text.startsWith(OPENING)) return showToast({ message: "The clipboard holds no nodes." });
  try {
    await pasteNodes(session, JSON.parse(text).flintbook_nodes, at);
  } catch {
    showError("The nodes on the clipboard are damaged. Copy them again.");
  }
}

export async function pasteFromMenu(session: WorkbookSession, at?: Point) {
  const text = await navigator.clipboard?.readText().catch(() => undefined);
  if (text === undefined) showToast({ message: "This browser lets a page paste only from the keyboard." });
  else await pasteText(session, text, at);
}
