import { boundsOf, WIDTH } from "../../canvas/layout";
import type { Node } from "../../workbook-state/types";
import { reveal } from "../../workbook-state/ui";

const MARGIN = 40;

type Card = Node & { height: number };

/** Draws the whole graph in small, with the path marked. A click takes the path through that node. */
export function MiniGraph({ nodes, path, selected }: { nodes: Card[]; path: string[]; selected?: string }) {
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
          const d = `M${from.x + WIDTH} ${from.y + from.height / 2}L${node.x} ${node.y + node.height / 2}`;
          return <path key={`${node.id} ${alias}`} d={d} className={taken ? "taken" : ""} />;
        }),
      )}
      {nodes.map(({ id, name, x, y, height }) => (
        <rect
          key={id}
          {...{ x, y, height }}
          width={WIDTH}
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
