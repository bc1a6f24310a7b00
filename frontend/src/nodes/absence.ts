import type { IconName } from "@blueprintjs/core";

import type { NodeState } from "../workbook-state/types";

const ABSENCES = {
  deleted: { icon: "delete", text: "Dataset deleted", detail: "Its dataset was deleted for good." },
  trashed: { icon: "trash", text: "In the trash", detail: "Its dataset is in the trash. Its owner can restore it." },
  hidden: { icon: "lock", text: "No access", detail: "Its dataset is not shared with you." },
} satisfies Record<string, { icon: IconName; text: string; detail: string }>;

/** Says why a node's dataset can't be shown. */
export const absenceOf = (state: NodeState | undefined) => ABSENCES[state?.absence ?? "hidden"];
