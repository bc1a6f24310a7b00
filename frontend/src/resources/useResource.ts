import { useQuery } from "@tanstack/react-query";
import { useEffect } from "react";

import { api, data, mistypedAddress, type Schemas } from "../api/client";
import { listen } from "../api/live";
import { refetch } from "../api/refetch";

export type Resource = Schemas["ResourceInfo"];
export type ResourceLink = Schemas["ResourceLink"];

const CHANGES = ["resource", "watching", "denied", "access"];

export const canEdit = (resource: Resource) => resource.role !== "viewer";
export const isOwner = (resource: Resource) => resource.role === "owner";
export const canRename = (resource: Resource) =>
  resource.kind === "project" ? isOwner(resource) : resource.kind !== "home" && canEdit(resource);

/** A mistyped URL gives something else, and the server closes a socket that names it. */
const isId = (text: string) => /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(text);

export function fetchResource(id: string) {
  if (!isId(id)) throw mistypedAddress();
  return data(api.GET("/api/resources/{resource_id}", { params: { path: { resource_id: id } } }));
}

/** A resource with the user's role and its folders, kept up to date. */
export function useResource(id: string | undefined) {
  const query = useQuery({ queryKey: ["files", "resource", id], queryFn: () => fetchResource(id!), enabled: !!id });
  const chain = [...(query.data?.ancestors ?? []).map((folder) => folder.id), id].join(" ");
  useEffect(() => {
    const watch = (watched: string) =>
      listen(watched, ({ kind }) => {
        if (CHANGES.includes(kind)) void refetch(["files", "resource", id]);
      });
    const stops = chain.split(" ").filter(isId).map(watch);
    return () => stops.forEach((stop) => stop());
  }, [id, chain]);
  return query;
}
