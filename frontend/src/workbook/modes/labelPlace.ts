import { ROW } from "../../canvas/layout";

/**
 * Returns where a label sits on an edge's curve. The middle of a steep edge may lie at another card's port, and
 * seem to be about that card, so the label stays within half a row of the edge's target.
 */
export function labelPlace(path: string) {
  const [x0 = 0, y0 = 0, x1 = 0, , x2 = 0, , x3 = 0, y3 = 0] = path
    .slice(1)
    .split(/[ ,C]+/)
    .map(Number);
  const share = Math.max(0.5, 1 - ROW / 2 / Math.abs(y3 - y0));
  // The curve leaves and arrives level, so it has covered 3t² - 2t³ of its height at t.
  const t = 0.5 - Math.sin(Math.asin(1 - 2 * share) / 3);
  const u = 1 - t;
  return { x: u ** 3 * x0 + 3 * u * t * (u * x1 + t * x2) + t ** 3 * x3, y: y0 + share * (y3 - y0) };
}
