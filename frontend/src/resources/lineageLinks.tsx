import { Button, MenuItem } from "@blueprintjs/core";
import { useNavigate } from "react-router";

import { MASTER } from "./useDataset";

export function ExploreWorkbookItem({ workbook, branch }: { workbook: string; branch: string }) {
  const navigate = useNavigate();
  const open = () => navigate(`/lineage?${new URLSearchParams({ workbook, branch })}`);
  return <MenuItem icon="graph" text="Explore Data Lineage" onClick={open} />;
}

export function ExploreDatasetButton({ id, branch }: { id: string; branch: string }) {
  const navigate = useNavigate();
  const search = new URLSearchParams({ id, ...(branch !== MASTER && { branch, fallback: MASTER }) });
  return (
    <Button
      variant="minimal"
      icon="graph"
      text="Explore Data Lineage"
      title="Explore Data Lineage"
      onClick={() => navigate(`/lineage?${search}`)}
    />
  );
}
