import { Button, MenuItem } from "@blueprintjs/core";
import { useNavigate } from "react-router";

import { MASTER } from "./useDataset";

export function ExploreWorkbookItem({ workbook, branch }: { workbook: string; branch: string }) {
  const navigate = useNavigate();
  const open = () => navigate(`/lineage?${new URLSearchParams({ workbook, branch })}`);
  return <MenuItem icon="graph" text="Explore Data Lineage" onClick={open} />;
}

type Reach = "ancestors" | "descendants";

/** With a `reach`, the graph opens with those nodes too. */
export function ExploreDatasetButton({ id, branch, reach }: { id: string; branch: string; reach?: Reach }) {
  const navigate = useNavigate();
  const search = new URLSearchParams({ id, ...(branch !== MASTER && { branch, fallback: MASTER }) });
  return (
    <Button
      variant="minimal"
      icon="graph"
      text="Explore Data Lineage"
      title="Explore Data Lineage"
      onClick={() => navigate(`/lineage?${search}`, { state: { reach } })}
    />
  );
}
