import { api, data } from "../api/client";
import { type Command, one, type Target } from "../commands/command";
import { NODE_KINDS } from "../nodes/kinds";
import { tablesIn } from "../nodes/outputs";
import { openDialog } from "../ui/dialogs";
import { showError } from "../ui/toast";
import { reveal, useUi, whileAdding } from "../workbook-state/ui";
import type { Content, Template } from "./api";
import { CreateDialog } from "./CreateDialog";
import { TemplateBrowser } from "./TemplateBrowser";

async function add({ session, ids, at }: Target, template: Template) {
  const before = session.state.nodes;
  const body = { template: template.id, parents: tablesIn(before, ids), at };
  const edited = await whileAdding(
    session.editBy((since) =>
      api.POST("/api/workbooks/{id}/template-nodes", { params: session.params, body: { ...body, since } }),
    ),
  );
  if (!edited) return;
  useUi.setState({ logicTab: "logic" });
  reveal(...session.state.order.filter((id) => !(id in before)).slice(0, 1));
}

async function create({ session, ids }: Target) {
  await session.settleCode();
  const draft = await data(api.POST("/api/workbooks/{id}/template-draft", { params: session.params, body: { ids } }));
  openDialog(<CreateDialog draft={draft as Content} />);
}

export const TEMPLATING = {
  template: {
    label: "New transform from a template…",
    icon: "cube",
    keys: ["t"],
    needs: "edit",
    run: (target) => openDialog(<TemplateBrowser onPick={(template) => add(target, template)} />),
  },
  createTemplate: {
    label: "Create template…",
    icon: "cube-add",
    when: ({ nodes }) => nodes.some((node) => NODE_KINDS[node.kind].language),
    run: (target) => create(target).catch(showError),
  },
  detachTemplate: {
    label: "Convert to code",
    icon: "code",
    needs: "edit",
    when: (target) => one(target) && target.nodes[0].template !== null,
    run: ({ session, ids: [id] }) => session.edit({ op: "detach_template", id }),
  },
} satisfies Record<string, Command>;
