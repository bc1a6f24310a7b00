import { Callout } from "@blueprintjs/core";

import { countDependents, DependentList } from "../resources/changes/Dependents";
import type { Review } from "./review";

/** Lists what depends on the datasets whose nodes the merge deletes or no longer saves. */
export function MergeReaders({ review: { abandoned = {}, readers, target } }: { review: Review }) {
  if (!readers || countDependents(readers) === 0) return null;
  const names = Object.values(abandoned);
  return (
    <Callout compact intent="warning" icon={null} className="merge-failing">
      {names.join(", ")} will no longer be built on {target}. These depend on {names.length > 1 ? "them" : "it"}:
      <DependentList dependents={readers} />
    </Callout>
  );
}
