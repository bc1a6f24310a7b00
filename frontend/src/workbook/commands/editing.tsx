import { openChoices } from "../../commands/Choices";
import { type Command, one, some, type Target } from "../../commands/command";
import { DatasetPicker } from "../../commands/DatasetPicker";
import { NODE_KINDS, TRANSFORM_KINDS, traitsOf } from "../../nodes/kinds";
import { isSavable, makerIds } from "../../nodes/outputs";
import { possibleInputs } from "../../nodes/relatives";
import { openDialog } from "../../ui/dialogs";
import type { Node } from "../../workbook-state/types";
import { reveal, useUi } from "../../workbook-state/ui";
import { confirmAndEdit } from "../confirmAndEdit";
import { showOutputs } from "../outputs/addOutputs";
import { addNode, deleteNodes, importDatasets } from "./actions";
import { copiesOf, copyNodes, pasteFromMenu, pasteNodes } from "./clipboard";

const savable = ({ state, nodes }: Target) => nodes.filter((node) => isSavable(state.nodes, node.id));
const allSaved = (target: Target) => savable(target).length > 0 && savable(target).every((node) => node.saved);
const withLogic = ({ nodes }: Target) => nodes.filter((node) => traitsOf(node).takesInputs);
const allOutside = (target: Target) =>
  withLogic(target).length > 0 && withLogic(target).every((node) => node.reads_outside);
const selectedEdge = ({ ids }: Target) => (ids.length ? null : useUi.getState().edge);

const newTransform = (kind: Node["kind"]): Command => ({
  label: `New ${NODE_KINDS[kind].label} transform`,
  icon: NODE_KINDS[kind].icon,
  keys: [NODE_KINDS[kind].key!],
  needs: "edit",
  run: ({ session, ids, at }) => addNode(session, kind, ids, at),
});

function chooseInput({ session, state, nodes: [node] }: Target, op: "connect" | "disconnect") {
  const sources = op === "connect" ? possibleInputs(state, node) : new Set(node.inputs.map((edge) => edge.source));
  openChoices(
    op === "connect" ? `Add an input to ${node.name}` : `Remove an input of ${node.name}`,
    [...sources].map((source) => ({
      label: state.nodes[source].name,
      icon: NODE_KINDS[state.nodes[source].kind].icon,
      run: () => session.edit({ op, source, target: node.id }),
    })),
  );
}

export const EDITING = {
  import: {
    label: "Import Dataset",
    icon: "import",
    keys: ["mod+alt+r"],
    reach: "everywhere",
    needs: "edit",
    run: ({ session, at }) =>
      openDialog(
        <DatasetPicker multiple workbook={session.id} onPick={(picked) => importDatasets(session, picked, at)} />,
      ),
  },
  ...(Object.fromEntries(TRANSFORM_KINDS.map((kind) => [`new ${kind}`, newTransform(kind)])) as Record<
    `new ${Node["kind"]}`,
    Command
  >),
  table: {
    label: "Manual Entry",
    icon: NODE_KINDS.table.icon,
    needs: "edit",
    run: ({ session, at }) => addNode(session, "table", [], at),
  },
  bind: {
    label: "Choose dataset…",
    icon: "exchange",
    needs: "edit",
    when: (target) => one(target) && traitsOf(target.nodes[0]).isImport,
    run: ({ session, ids }) =>
      openDialog(
        <DatasetPicker
          workbook={session.id}
          onPick={([{ id }]) => session.edit({ op: "update", ids, dataset: id, branch: null })}
        />,
      ),
  },
  connect: {
    label: "Add input…",
    icon: "link",
    keys: ["i"],
    needs: "edit",
    when: (target) => one(target) && NODE_KINDS[target.nodes[0].kind].takesInputs,
    run: (target) => chooseInput(target, "connect"),
  },
  disconnect: {
    label: "Remove input…",
    icon: "unlink",
    keys: ["shift+i"],
    needs: "edit",
    when: (target) => one(target) && traitsOf(target.nodes[0]).takesInputs && target.nodes[0].inputs.length,
    run: (target) => chooseInput(target, "disconnect"),
  },
  addOutput: {
    label: "Add output…",
    icon: "fork",
    keys: ["o"],
    needs: "edit",
    when: (target) => one(target) && traitsOf(target.nodes[0]).isFunction,
    run: ({ ids: [id] }) => showOutputs(id),
  },
  rename: {
    label: "Rename",
    icon: "edit",
    keys: ["f2"],
    needs: "edit",
    when: (target) => one(target) && useUi.getState().view === "graph",
    run({ ids: [id] }) {
      reveal(id);
      useUi.setState({ renaming: id, fullScreen: false });
    },
  },
  save: {
    label: "Save as dataset",
    wording: (target) =>
      `${allSaved(target) ? "Stop saving" : "Save"} as dataset${savable(target).length > 1 ? "s" : ""}`,
    icon: "floppy-disk",
    needs: "edit",
    when: (target) => savable(target).length,
    run: (target) =>
      confirmAndEdit(target.session, {
        op: "update",
        ids: savable(target).map((node) => node.id),
        saved: !allSaved(target),
      }),
  },
  readsOutside: {
    label: "Reads outside data",
    wording: (target) => `Turn ${allOutside(target) ? "off" : "on"} “Reads outside data”`,
    icon: "globe-network",
    needs: "edit",
    when: (target) => withLogic(target).length,
    run: (target) =>
      target.session.edit({
        op: "update",
        ids: withLogic(target).map((node) => node.id),
        reads_outside: !allOutside(target),
      }),
  },
  duplicate: {
    label: "Duplicate",
    icon: "duplicate",
    keys: ["mod+d"],
    needs: "edit",
    when: ({ nodes }) => nodes.some((node) => !traitsOf(node).isImport),
    run: ({ session, state, ids }) => pasteNodes(session, copiesOf(state, makerIds(state.nodes, ids))),
  },
  copy: {
    label: "Copy",
    icon: "clipboard",
    keys: ["mod+c"],
    when: some,
    run: ({ session, ids }) => copyNodes(session, ids),
  },
  paste: {
    label: "Paste",
    icon: "insert",
    keys: ["mod+v"],
    needs: "edit",
    run: ({ session, at }) => pasteFromMenu(session, at),
  },
  delete: {
    label: "Delete",
    wording: (target) => (selectedEdge(target) ? "Remove edge" : "Delete"),
    icon: "trash",
    keys: ["delete", "backspace"],
    needs: "edit",
    when: (target) => some(target) || selectedEdge(target),
    run(target) {
      const edge = selectedEdge(target);
      useUi.setState({ edge: null });
      return edge ? target.session.edit({ op: "disconnect", ...edge }) : deleteNodes(target.session, target.ids);
    },
  },
  // The keys for Undo and Redo work even with nothing to take back, since an edit may still be on its way.
  undo: {
    label: "Undo",
    icon: "undo",
    keys: ["mod+z"],
    reach: "outside text",
    needs: "edit",
    run: ({ session }) => session.undo(),
  },
  redo: {
    label: "Redo",
    icon: "redo",
    keys: ["mod+shift+z", "mod+y"],
    reach: "outside text",
    needs: "edit",
    run: ({ session }) => session.redo(),
  },
} satisfies Record<string, Command>;
