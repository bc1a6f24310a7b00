import { useState } from "react";

import { useMe } from "../api/me";
import { useResource } from "./useResource";

/** Returns the picked folder, or else that of a related resource, or else the user's own. It is null until known. */
export function useFolder(near: string | null | undefined, startIn?: string) {
  const [picked, pick] = useState(startIn ?? null);
  const home = useMe().home_id;
  const related = useResource(near ?? undefined);
  const usual = near && related.isPending ? null : (related.data?.ancestors.at(-1)?.id ?? home);
  return [picked ?? usual, pick] as const;
}
