import { destinationOf, nameOf } from "../state/kinds";
import type { LineageNode, Point, View } from "../state/view";
import { frameOf, HEIGHT, type Positions, WIDTH } from "./arrange";
import { legendOf, swatchesOf } from "./colorings";

const MARGIN = 24;
const LINE = 20;
const LETTERS = 30;

/** Returns the paths of an edge and its arrowhead, between the sides of two cards. */
export function linkPaths(from: Point, to: Point) {
  const bend = Math.max(40, Math.abs(to.x - from.x) / 2);
  return {
    line: `M${from.x} ${from.y}C${from.x + bend} ${from.y} ${to.x - bend} ${to.y} ${to.x - 7} ${to.y}`,
    head: `M${to.x} ${to.y}l-8 -4.5v9z`,
  };
}

/** Strings become text nodes, so the serializer escapes every name. */
function element(name: string, attributes: Record<string, string | number>, ...children: (Element | string)[]) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, String(value));
  made.append(...children);
  return made;
}

function clipped(text: string) {
  const letters = [...text];
  return letters.length > LETTERS ? `${letters.slice(0, LETTERS - 1).join("")}…` : text;
}

export function toSvg(nodes: LineageNode[], positions: Positions, view: View): string {
  const swatches = swatchesOf(view.coloring, nodes);
  const bounds = frameOf(nodes.map(({ id }) => positions[id]));
  const links = nodes.flatMap(({ id, parents }) =>
    parents.map((parent) => {
      const [from, to] = [positions[parent], positions[id]];
      const { line, head } = linkPaths(
        { x: from.x + WIDTH, y: from.y + HEIGHT / 2 },
        { x: to.x, y: to.y + HEIGHT / 2 },
      );
      const stroke = { d: line, fill: "none", stroke: "#8f99a8", "stroke-width": 1.5 };
      return element("g", {}, element("path", stroke), element("path", { d: head, fill: "#8f99a8" }));
    }),
  );
  const cards = nodes.map((node) => {
    const { color, label, text = label } = swatches.get(node.id)!;
    const box = { width: WIDTH, height: HEIGHT, rx: 7 };
    return element(
      "g",
      { transform: `translate(${positions[node.id].x} ${positions[node.id].y})` },
      element("title", {}, node.path || nameOf(node)),
      element("rect", { ...box, fill: "#fff" }),
      element("rect", { ...box, fill: color, "fill-opacity": 0.16, stroke: color }),
      element("text", { x: 12, y: 22, "font-weight": 600 }, clipped(nameOf(node))),
      element("text", { x: 12, y: 40, "font-size": 11 }, clipped(text)),
      node.destination
        ? element("text", { x: 12, y: HEIGHT + 13, "font-size": 11 }, clipped(`→ ${destinationOf(node)}`))
        : "",
    );
  });
  const legend = legendOf(swatches).map(({ label, color }, at) =>
    element(
      "g",
      { transform: `translate(0 ${(at + 1) * LINE})` },
      element("rect", { y: -10, width: 11, height: 11, rx: 3, fill: color }),
      element("text", { x: 18 }, label),
    ),
  );
  const caption = element("text", { "font-weight": 600 }, `Branch: ${[view.branch, ...view.fallbacks].join(" → ")}`);
  const below = bounds.y + bounds.height + 2 * LINE;
  const [x, y] = [bounds.x - MARGIN, bounds.y - MARGIN];
  const size = { width: bounds.width + 2 * MARGIN, height: below + legend.length * LINE + MARGIN - y };
  const viewBox = `${x} ${y} ${size.width} ${size.height}`;
  const svg = element(
    "svg",
    { ...size, viewBox, "font-family": "sans-serif", "font-size": 12, fill: "#1c2127" },
    element("rect", { x, y, ...size, fill: "#fff" }),
    element("g", { transform: `translate(${bounds.x} ${below})` }, caption, ...legend),
  );
  for (const part of [...links, ...cards]) svg.append(part);
  return new XMLSerializer().serializeToString(svg);
}
