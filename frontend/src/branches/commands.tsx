import { api, data } from "../api/client";
import { type Choice, openChoices } from "../commands/Choices";
import { type Command, one, type Target } from "../commands/command";
import { openDialog } from "../ui/dialogs";
import { showError } from "../ui/toast";
import { useBranchMenu } from "./branches";
import { NewBranchDialog } from "./NewBranchDialog";

export const BRANCHING = {
  branches: {
    label: "Branches",
    icon: "git-branch",
    keys: ["mod+b"],
    reach: "everywhere",
    run: () => useBranchMenu.setState(({ isOpen }) => ({ isOpen: !isOpen })),
  },
  newBranch: {
    label: "New branch…",
    icon: "git-new-branch",
    when: ({ state }) => state.info?.role !== "viewer",
    run: ({ session }) => openDialog(<NewBranchDialog session={session} />),
  },
  importBranch: {
    label: "Read from branch…",
    icon: "git-branch",
    needs: "edit",
    when: (target) => one(target) && Boolean(target.nodes[0].dataset),
    run: (target) => chooseImportBranch(target).catch(showError),
  },
} satisfies Record<string, Command>;

async function chooseImportBranch({ session, ids, nodes: [node] }: Target) {
  const { branches } = await data(api.GET("/api/datasets/{id}", { params: { path: { id: node.dataset! } } }));
  const choice = (branch: string | null): Choice => ({
    label: branch ?? "Automatic",
    icon: branch === node.branch ? "tick" : "blank",
    hint: branch ? undefined : `${session.branch}, or else its nearest ancestor`,
    run: () => session.edit({ op: "update", ids, branch }),
  });
  openChoices(`The branch that ${node.name} is read from`, [null, ...branches.map(({ name }) => name)].map(choice));
}
