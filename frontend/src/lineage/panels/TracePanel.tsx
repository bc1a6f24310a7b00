import { Button } from "@blueprintjs/core";

import { Notice } from "../../table/Notice";
import { countOf } from "../../ui/time";
import { useExplorer, useFocused, useLineage } from "../state/explorer";
import { ColumnsPanel } from "./ColumnsPanel";

/** Shows the selected dataset's column lineage on the graph. */
export function TracePanel() {
  const explorer = useExplorer();
  const node = useFocused();
  const { branch, fallbacks } = useLineage((state) => state.view);
  const highlight = useLineage((state) => state.highlight);
  const positions = useLineage((state) => state.positions);
  const readOnly = useLineage((state) => state.readOnly);
  if (node?.kind !== "dataset") return <Notice>Select one dataset to trace its columns.</Notice>;
  const absent = Object.keys(highlight ?? {}).filter((id) => !positions[id]);

  function show(trace: Record<string, string[]> | null) {
    const notes = trace && Object.entries(trace).map(([id, columns]) => [id, columns.join(", ")]);
    explorer.set({ highlight: notes && Object.fromEntries(notes) });
  }

  return (
    <>
      <h4 className="ellipsis">{node.name}</h4>
      <ColumnsPanel dataset={node.id} branch={branch} fallbacks={fallbacks} onTrace={show} />
      {absent.length > 0 && !readOnly && (
        <Button
          text={`Add ${countOf(absent.length, "traced dataset")} to graph`}
          onClick={() => explorer.add(absent)}
        />
      )}
    </>
  );
}
