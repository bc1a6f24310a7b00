import { expect, test } from "vitest";

import { fittedClear, MINIMAP_SIZE } from "./framing";

test.each([
  [3000, 400],
  [400, 3000],
  [2000, 1200],
])("a fitted graph of %i by %i stays clear of the minimap", (width, height) => {
  const size = { width: 1000, height: 600 };
  const { x, y, zoom } = fittedClear({ x: 0, y: 0, width, height }, size);
  const isBeside = x + width * zoom < size.width - MINIMAP_SIZE.width;
  const isAbove = y + height * zoom < size.height - MINIMAP_SIZE.height;
  expect(isBeside || isAbove).toBe(true);
  expect(Math.min(x, y)).toBeGreaterThan(0);
});
