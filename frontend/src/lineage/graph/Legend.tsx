import { formatCount } from "../../ui/time";
import { useExplorer } from "../state/explorer";
import { legendOf } from "./colorings";
import { useSwatches } from "./useElements";

export function Legend() {
  const explorer = useExplorer();
  return (
    <div className="lineage-legend" role="group" aria-label="Legend">
      {legendOf(useSwatches()).map(({ label, color, ids }) => (
        <button key={label} className="lineage-line row" title="Select these" onClick={() => explorer.select(ids)}>
          <span className="lineage-swatch" style={{ background: color }} />
          <span className="ellipsis">{label}</span>
          <span className="muted">{formatCount(ids.length)}</span>
        </button>
      ))}
    </div>
  );
}
