import { showToast } from "../ui/toast";
import type { Drafts } from "../workbook-state/drafts";
import type { Draft } from "../workbook-state/types";

export function discardUndoably(drafts: Drafts, { id, field }: Draft) {
  const kept = drafts.setAside(id, field);
  const action = kept && { text: "Undo", onClick: () => drafts.putBack(kept) };
  showToast({ message: "Your changes were discarded. History keeps a copy.", action });
}
