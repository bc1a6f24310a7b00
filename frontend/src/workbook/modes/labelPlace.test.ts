import { getBezierPath, Position } from "@xyflow/react";
import { expect, test } from "vitest";

import { ROW } from "../../canvas/layout";
import { labelPlace } from "./labelPlace";

const ENDS = { sourceX: -40, sourceY: 0, targetX: 40, sourcePosition: Position.Right, targetPosition: Position.Left };
const placeFor = (rows: number) => labelPlace(getBezierPath({ ...ENDS, targetY: rows * ROW })[0]);

test("a label is in the middle of an edge, unless the edge passes other cards", () => {
  expect(placeFor(0)).toEqual({ x: 0, y: 0 });
  expect(placeFor(1)).toEqual({ x: 0, y: ROW / 2 });
  expect(placeFor(-2).y).toBe(-1.5 * ROW);
  expect(placeFor(2).x).toBeCloseTo(10.8, 1);
});
