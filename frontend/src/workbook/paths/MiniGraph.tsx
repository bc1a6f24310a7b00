import { boundsOf, HEIGHT, WIDTH } from "../../canvas/layout";
import type { Node } from "../../workbook-state/types";
import { reveal } from "../../workbook-state/ui";

const MARGIN = 40;

/** Draws the whole graph in small, with the path marked. A click takes the path through that node. */
export function MiniGraph({ nodes, path, selected }: { nodes: Node[]; path: string[]; selected?: string }) {
  const { x, y, width, height } = boundsOf(nodes);
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const place = new Map(path.map((id, index) => [id, index]));
  return (
    <svg
      className="mini-graph"
      role="img"
      aria-label="Mini-graph"
      viewBox={`${x - MARGIN} ${y - MARGIN} ${width + 2 * MARGIN} ${height + 2 * MARGIN}`}
    >
      {nodes.flatMap((node) =>
        node.inputs.map(({ source, alias }) => {
          const from = byId.get(source)!;
          const taken = place.has(source) && path[place.get(source)! + 1] === node.id;
          const d = `M${from.x + WIDTH} ${from.y + HEIGHT / 2}L${node.x} ${node.y + HEIGHT / 2}`;
          return <path key={`${node.id} ${alias}`} d={d} className={taken ? "taken" : ""} />;
        }),
      )}
      {nodes.map(({ id, name, x, y }) => (
        <rect
          key={id}
          {...{ x, y }}
          width={WIDTH}
          height={HEIGHT}
          rx={20}
          className={id === selected ? "taken selected" : place.has(id) ? "taken" : ""}
          onClick={() => reveal(id)}
        >
          <title>{name}</title>
        </rect>
      ))}
    </svg>
  );
}
