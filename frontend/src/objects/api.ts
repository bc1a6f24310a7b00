import { keepPreviousData, useQuery } from "@tanstack/react-query";

import { api, ApiError, data, type Schemas } from "../api/client";
import { live } from "../api/liveQuery";
import { refetch } from "../api/refetch";
import { showError, showToast } from "../ui/toast";

export type ObjectType = Schemas["ObjectTypeInfo"];
export type Property = Schemas["TypedProperty"];
export type LinkType = Schemas["LinkTypeInfo"];
export type Found = Schemas["FoundObject"];
export type Values = Found["values"];
export type Action = Schemas["ActionInfo"];

export const OBJECTS = "objects";
export const at = <Id>(id: Id) => ({ params: { path: { id } } });
export const refresh = () => refetch([OBJECTS]);
export const objectUrl = (type: string, key: string) => `/object-types/${type}?${new URLSearchParams({ key })}`;
export const canEdit = (type: ObjectType) =>
  type.role !== "viewer" && Boolean(type.store.backing) && type.properties.some((entry) => entry.editable);
export const labelOf = (type: ObjectType, column: string) =>
  type.properties.find((entry) => entry.column === column)?.label ?? column;

export const useTypes = () => useQuery({ queryKey: [OBJECTS, "types"], queryFn: live(() => api.GET("/api/ontology")) });

export const useType = (id: string | null | undefined) =>
  useQuery({
    queryKey: [OBJECTS, "type", id],
    queryFn: live(() => api.GET("/api/object-types/{id}", at(id!))),
    enabled: !!id,
  });

export const useSearch = (id: string, body: Schemas["ObjectQuery"]) =>
  useQuery({
    queryKey: [OBJECTS, "search", id, body],
    queryFn: live(({ signal }) => api.POST("/api/object-types/{id}/search", { ...at(id), body, signal })),
    placeholderData: keepPreviousData,
  });

/** Waits for a change, shows it everywhere, and offers to undo it. */
export async function applied(call: Promise<{ data?: Schemas["EditsApplied"] }>, message: string, back = "Undo") {
  const { submission } = await data(call);
  await refresh();
  if (!submission) return showToast({ message: "Nothing changed." });
  showToast({
    message,
    icon: "tick",
    timeout: 8000,
    action: { text: back, onClick: () => undo(submission, back === "Redo") },
  });
}

export function undo(submission: string, isRedo = false) {
  applied(
    api.POST("/api/submissions/{id}/undo", at(submission)),
    isRedo ? "Redone." : "Undone.",
    isRedo ? "Undo" : "Redo",
  ).catch(showError);
}

/** Returns the objects as a refusal says they are now, without the deleted ones. A retry is then based on them. */
export function renewed(objects: Found[], error: unknown): Found[] {
  const changed = (error instanceof ApiError && error.body.changed) as Record<string, Found | null> | undefined;
  return changed
    ? objects.flatMap((object) => (object.version in changed ? (changed[object.version] ?? []) : object))
    : objects;
}

export const edit = (type: ObjectType, edits: Schemas["ObjectEdit"][], message: string) =>
  applied(api.POST("/api/object-types/{id}/edits", { ...at(type.id), body: { edits } }), message);
