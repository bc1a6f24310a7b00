import { expect, test } from "vitest";

import { nameFor, patternLike, readsTheSame, suggestCursor, suggestKey } from "./syncs";

const columns = (types: Record<string, string>) =>
  Object.entries(types).map(([name, type]) => ({ name, type, source_type: "", can_be_cursor: type !== "boolean" }));

test("a cursor is suggested only where a column says that it grows", () => {
  const orders = columns({ no: "bigint", is_updated: "boolean", created: "timestamp", updated_at: "timestamp_ntz" });
  expect(suggestCursor("new", orders, ["no"])).toBe("no");
  expect(suggestCursor("new", orders, ["no", "created"])).toBe("created");
  expect(suggestCursor("changed", orders, ["no"])).toBe("updated_at");
  const people = columns({ id: "string", updated_by: "string", born: "timestamp" });
  expect([suggestCursor("new", people, []), suggestCursor("changed", people, [])]).toEqual([undefined, undefined]);
  expect(suggestKey(people, [])).toEqual(["id"]);
});

test("a dataset is named after its table or its files", () => {
  const sources = [
    { table: "shop.orders" },
    { table: 'shop."a.b"' },
    { files: "in/sales_*.csv" },
    { files: "daily/**/*.csv" },
    { files: "a.csv.gz" },
    { query: "SELECT 1" },
  ];
  expect(sources.map(nameFor)).toEqual(["orders", "a.b", "sales", "daily", "a", ""]);
});

test("a file's name widens to those like it", () => {
  const names = ["2026/01/sales_2026-01-05.csv.gz", "in/north.xlsx", "in/*.csv", "README"];
  expect(names.map(patternLike)).toEqual(["*/*/sales_*.csv.gz", "in/*.xlsx", undefined, undefined]);
});

test("defaults and answers make no difference between two syncs", () => {
  expect(readsTheSame({ table: "a", files: "", key: [] }, { table: "a" })).toBe(true);
  expect(readsTheSame({ table: "a", as_text: ["b"] }, { table: "a" })).toBe(false);
  expect(readsTheSame({ files: "*.csv", answers: { header_line: 0 } }, { files: "*.csv" })).toBe(true);
});
