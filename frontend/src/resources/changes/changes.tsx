import { api } from "../../api/client";
import { refetch } from "../../api/refetch";
import { countOf } from "../../ui/time";
import { showError, showToast } from "../../ui/toast";
import type { ResourceLink } from "../useResource";
import { ask, fetchDependents } from "./confirming";
import { countDependents } from "./Dependents";

export const refreshFiles = () => refetch(["files"]);

export const nameOf = (items: ResourceLink[]) => (items.length === 1 ? items[0].name : countOf(items.length, "item"));

const idsOf = (items: ResourceLink[]) => items.map((item) => item.id);

export async function rename(item: ResourceLink, name: string) {
  await api.PATCH("/api/resources/{resource_id}", { params: { path: { resource_id: item.id } }, body: { name } });
  await refreshFiles();
}

export async function move(items: ResourceLink[], folder: Pick<ResourceLink, "id" | "name">) {
  const target = { ids: idsOf(items), folder_id: folder.id };
  const dependents = await fetchDependents(target);
  const { left_behind: left } = dependents;
  const answer =
    countDependents(dependents) + left === 0
      ? { isTicked: false }
      : await ask({
          text: (
            <>
              Move <strong>{nameOf(items)}</strong> to {folder.name}? Access follows the new folder.
            </>
          ),
          confirmText: "Move",
          icon: "folder-shared",
          isHarmless: true,
          dependents,
          consequence: "What depends on it keeps working, for those who have access after the move:",
          option: left
            ? `Bring the ${countOf(left, "dataset")} built by ${nameOf(items)}, so that the folder's people can use ${left === 1 ? "it" : "them"}`
            : undefined,
        });
  if (!answer) return;
  await api.POST("/api/resources/move", { body: { ...target, with_datasets: answer.isTicked } });
  showToast({ message: `Moved ${nameOf(items)} to ${folder.name}.` });
}

export async function trash(items: ResourceLink[]) {
  const dependents = await fetchDependents({ ids: idsOf(items) });
  const isAgreed =
    countDependents(dependents) === 0 ||
    (await ask({
      text: (
        <>
          Move <strong>{nameOf(items)}</strong> to the trash?
        </>
      ),
      confirmText: "Move to trash",
      icon: "trash",
      dependents,
      consequence: "What depends on it can't use it until it is restored:",
    }));
  if (!isAgreed) return;
  await api.POST("/api/resources/trash", { body: { ids: idsOf(items) } });
  const undo = { text: "Undo", onClick: () => restore(items).catch(showError) };
  showToast({ message: `Moved ${nameOf(items)} to the trash.`, action: undo, timeout: 10_000 });
}

export async function restore(items: ResourceLink[], name?: string) {
  await api.POST("/api/resources/restore", { body: { ids: idsOf(items), name } });
  showToast({ message: `Restored ${name ?? nameOf(items)}.` });
}

export async function deleteForGood(items: ResourceLink[]) {
  const isAgreed = await ask({
    text: (
      <>
        Delete <strong>{nameOf(items)}</strong> with all contents, data and history? This can't be undone.
      </>
    ),
    confirmText: "Delete for good",
    icon: "delete",
    dependents: await fetchDependents({ ids: idsOf(items) }),
    consequence: "What depends on it stops working. What exists only for it, such as its own checks, is deleted too:",
  });
  if (!isAgreed) return;
  await api.POST("/api/resources/delete", { body: { ids: idsOf(items) } });
}
