import { Text } from "@codemirror/state";
import { expect, test } from "vitest";

import { insideQuotes, qualifierAtEnd, sqlName, sqlTable } from "./columns";
import { findLine } from "./failingLine";

const tables = new Map([
  ["flights", []],
  ["Airlines", []],
]);

test("a qualifier in SQL names a table or its alias, in any letter case", () => {
  const query = "SELECT f.carrier, A. FROM flights f JOIN `airlines` AS a ON true";
  expect(["f", "A", "FLIGHTS", "x"].map((word) => sqlTable(query, word, tables))).toEqual([
    "flights",
    "Airlines",
    "flights",
    undefined,
  ]);
});

test("the qualifier is the word before a dot or a subscript", () => {
  expect(["x = flights.", 'flights["', "f.`", 'col("'].map(qualifierAtEnd)).toEqual([
    "flights",
    "flights",
    "f",
    undefined,
  ]);
});

test("a completed name is written so that it stays one name", () => {
  expect(["delay", "count(1)", "a`b"].map(sqlName)).toEqual(["delay", "`count(1)`", "`a``b`"]);
  expect(insideQuotes(`it's\\`, "'")).toBe(`it\\'s\\\\`);
  expect(insideQuotes('5"', '"')).toBe('5\\"');
});

test("the failing line is followed when it moves, and dropped when it changes or is ambiguous", () => {
  const find = (...lines: string[]) => findLine(Text.of(lines), { line: 2, source_line: "fail()" });
  expect(find("fail()", "  fail()")).toBe(2);
  expect(find("a", "b", "  fail()")).toBe(3);
  expect(find("a", "fixed()")).toBeUndefined();
  expect(find("fail()", "b", "fail()")).toBeUndefined();
});
