import { expect, test } from "vitest";

import { fits, inferType } from "./cellTypes";
import { followed, grown, looksLikeHeader, parseClipboard, pasted, type Sheet, toText, withRowAt } from "./sheet";

const BLANK: Sheet = { columns: [{ name: "column_1", type: "string" }], rows: [] };
const CORNER = { row: 0, column: 0 };

test("the clipboard's quotes hold tabs, line breaks and quotes, and other quotes are text", () => {
  expect(parseClipboard('a\t"b\tc"\r\n"two\nlines"\t"say ""hi"""\r\n5" nail\t"open" end\r\n\t\r\n')).toEqual([
    ["a", "b\tc"],
    ["two\nlines", 'say "hi"'],
    ['5" nail', '"open" end'],
    ["", ""],
  ]);
});

test.each([
  [["1", "-2", ""], "int"],
  [["1", "9007199254740993"], "bigint"],
  [["1", "2.50", "1.5e3"], "double"],
  [["TRUE", "false"], "boolean"],
  [["2024-02-29"], "date"],
  [["2023-02-29"], "string"],
  [["1", "007"], "string"],
  [["3.1", "3.10"], "string"],
  [["1", "1.0"], "string"],
  [["1.0e5", "100000"], "string"],
  [["0", "-0"], "string"],
  [["1.5", "1.5", "2.50"], "double"],
  [["9007199254740993", "9007199254740992"], "bigint"],
  [["+4412"], "string"],
  [["12e45"], "string"],
  [["12345678901234567890"], "string"],
  [["9007199254740993", "0.5"], "string"],
  [[""], "string"],
])("%j is taken as %s", (cells, type) => expect(inferType(cells)).toBe(type));

test("a cell fits its type's range", () => {
  expect(["2147483647", " +5 ", "", "2147483648", "1.0"].map((cell) => fits(cell, "int"))).toEqual([
    true,
    true,
    true,
    false,
    false,
  ]);
});

test("a first paste brings names and types, and a later one keeps them", () => {
  const cells = parseClipboard("zip\tcount\n007\t1\n010");
  expect([looksLikeHeader(cells), looksLikeHeader(cells.slice(1))]).toEqual([true, false]);
  const sheet = pasted(pasted(BLANK, CORNER, cells, true), { row: 2, column: 1 }, [["x", "0.5"]], false);
  expect(sheet).toEqual({
    columns: [
      { name: "zip", type: "string" },
      { name: "count", type: "int" },
      { name: "column_3", type: "double" },
    ],
    rows: [
      ["007", "1", null],
      ["010", null, null],
      [null, "x", "0.5"],
    ],
  });
});

test("each row has a line of its own", () => {
  const sheet = withRowAt({ ...BLANK, rows: [["a\nb"], ["c"]] }, 1);
  expect(JSON.parse(toText(sheet))).toEqual(sheet);
  expect(toText(sheet)).toContain('\n["a\\nb"],\n[null],\n["c"]\n');
});

test("a table past the limits is refused", () => {
  expect(grown(BLANK, 5000, 1).rows).toHaveLength(5000);
  expect(() => grown(BLANK, 5001, 1)).toThrow("at most 5,000 rows");
  expect(() => toText({ ...BLANK, rows: [["x".repeat(500_000)]] })).toThrow("500,000 characters");
});

test("a cell is followed through the rows and columns that someone else added or removed", () => {
  const sheet = (names: string, ...rows: string[]): Sheet => ({
    columns: [...names].map((name) => ({ name, type: "string" })),
    rows: rows.map((row) => [...row]),
  });
  const [before, cell] = [sheet("xy", "1a", "2b"), { row: 1, column: 1 }];
  expect(followed(before, sheet("xy", "1a", "3c", "2b"), cell)).toEqual({ row: 2, column: 1 });
  expect(followed(before, sheet("xy", "1a", "2b", "2b"), cell)).toEqual(cell);
  expect(followed(before, sheet("y", "b"), cell)).toEqual(CORNER);
  expect(followed(before, sheet("xy", "1a", "2b", "3c"), { row: 2, column: 0 }).row).toBe(3);
});
