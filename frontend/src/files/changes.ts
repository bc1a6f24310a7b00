import { api } from "../api/client";
import { countOf } from "../ui/time";
import { showError, showToast } from "../ui/toast";
import { refetch } from "./refetch";
import type { ResourceLink } from "./useResource";

export const refreshFiles = () => refetch(["files"]);

export const nameOf = (items: ResourceLink[]) => (items.length === 1 ? items[0].name : countOf(items.length, "item"));

const idsOf = (items: ResourceLink[]) => items.map((item) => item.id);

export async function rename(item: ResourceLink, name: string) {
  await api.PATCH("/api/resources/{resource_id}", { params: { path: { resource_id: item.id } }, body: { name } });
  await refreshFiles();
}

export async function move(items: ResourceLink[], folder: Pick<ResourceLink, "id" | "name">) {
  await api.POST("/api/resources/move", { body: { ids: idsOf(items), folder_id: folder.id } });
  showToast({ message: `Moved ${nameOf(items)} to ${folder.name}.` });
  void refreshFiles();
}

export async function trash(items: ResourceLink[]) {
  await api.POST("/api/resources/trash", { body: { ids: idsOf(items) } });
  const undo = { text: "Undo", onClick: () => restore(items).catch(showError) };
  showToast({ message: `Moved ${nameOf(items)} to the trash.`, action: undo, timeout: 10_000 });
  void refreshFiles();
}

export async function restore(items: ResourceLink[], name?: string) {
  await api.POST("/api/resources/restore", { body: { ids: idsOf(items), name } });
  showToast({ message: `Restored ${name ?? nameOf(items)}.` });
  void refreshFiles();
}

export async function deleteForGood(items: ResourceLink[]) {
  await api.POST("/api/resources/delete", { body: { ids: idsOf(items) } });
  void refreshFiles();
}
