import { api } from "../api/client";
import { applied, at, type Found, type ObjectType } from "./api";

/** Lists each way that a link leads away from this type. A link from a type to itself leads both ways. */
export const endsOf = (type: ObjectType) =>
  type.links.flatMap((link) =>
    (["from", "to"] as const)
      .filter((side) => link[`${side}_type`].id === type.id)
      .map((side) => ({
        id: `${link.id} ${side}`,
        link,
        side,
        other: side === "from" ? link.to_type : link.from_type,
        single: side === "from" && !!link.foreign_key,
      })),
  );

export type End = ReturnType<typeof endsOf>[number];

export function setLinks({ link, side }: End, own: Found[], others: Found[], linked: boolean) {
  const [firsts, seconds] = side === "from" ? [own, others] : [others, own];
  const pairs = firsts.flatMap((first) => seconds.map((second): [string, string] => [first.key, second.key]));
  const body = linked ? { link: pairs } : { unlink: pairs };
  return applied(api.POST("/api/link-types/{id}/edits", { ...at(link.id), body }), linked ? "Linked." : "Unlinked.");
}
