import { useQuery } from "@tanstack/react-query";

import { api, data, mistypedAddress, type Schemas } from "../api/client";
import { live } from "../api/liveQuery";

export type Resource = Schemas["ResourceInfo"];
export type ListedResource = Schemas["ListedResource"];
export type ResourceLink = Schemas["ResourceLink"];

export const canEdit = (resource: Resource) => resource.role !== "viewer";
export const isOwner = (resource: Resource) => resource.role === "owner";
export const canRename = (resource: Resource) =>
  resource.kind === "project" ? isOwner(resource) : resource.kind !== "home" && canEdit(resource);

/** A mistyped URL gives something other than an id, which could name another route. */
const isId = (text: string) => /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(text);

function getResource(id: string) {
  if (!isId(id)) throw mistypedAddress();
  return api.GET("/api/resources/{resource_id}", { params: { path: { resource_id: id } } });
}

export const fetchResource = (id: string) => data(getResource(id));

/** Returns a resource with the user's role and its folders, as a live view. */
export const useResource = (id: string | undefined) =>
  useQuery({ queryKey: ["files", "resource", id], queryFn: live(() => getResource(id!)), enabled: !!id });
