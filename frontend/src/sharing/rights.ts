import type { Schemas } from "../api/client";

export type Role = Schemas["Role"];
export type Grantee = Schemas["Grantee"];
export type RoleChange = Schemas["RoleChange"];
type Right = Schemas["SharedRight"];

export const ROLES = [
  { value: "viewer", label: "Viewer" },
  { value: "editor", label: "Editor" },
  { value: "owner", label: "Owner" },
];

export const iconOf = (grantee: Grantee) => (grantee.is_group ? "people" : "person");

/** Says whether the change takes away the last right that makes the user an owner, their own or a group's. */
export function costsOwnership(me: Schemas["Me"], rights: Right[], change: RoleChange) {
  const isMine = ({ name, is_group }: Right) => (is_group ? me.groups.includes(name) : name === me.username);
  const isChanged = ({ name, is_group, inherited }: Right) =>
    !inherited && name === change.name && is_group === Boolean(change.is_group);
  const owning = rights.filter((right) => right.role === "owner" && isMine(right));
  return change.role !== "owner" && owning.length > 0 && owning.every(isChanged);
}
