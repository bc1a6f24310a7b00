import { expect, test } from "vitest";

import { blank, nameFor, readUrl, urlOf } from "./addresses";

test.each([
  "postgresql://ann@db.example.com/shop",
  "postgresql://ann%40corp@[::1]:5433/my%20shop?sslmode=verify-ca",
  "mysql://ann@db:3307/shop?sslmode=disable",
  "sqlite:///srv/a%3Fb/shop.sqlite3",
  "s3://bucket/in/2026?endpoint=http://127.0.0.1:9000&key_id=A%2BB&region=eu-west-1",
  "https://ann@example.com:8443/@team/a%20b.csv?token=x@y",
  "file:///srv/data",
])("%s comes back as it was", (url) => {
  const { address, password, ignored } = readUrl(url)!;
  expect([urlOf(address), password, ignored]).toEqual([url, undefined, []]);
});

test.each([
  ["postgres://ann:p%40ss@db/shop", "p@ss"],
  ["postgresql://ann:p@ss:w/o?r#d@db/shop", "p@ss:w/o?r#d"],
  ["postgresql://ann:p@ss/word@db/shop", "p@ss/word"],
  ["postgresql://ann:123/x@db/shop", "123/x"],
  ["postgresql+psycopg://ann:100%@db/shop", "100%"],
  ["jdbc:postgresql://db/shop?user=ann&password=a%26b", "a&b"],
  ["postgresql://db:5432/shop?user=ann&password=a@b", "a@b"],
])("the password of %s is taken out", (url, password) => {
  const read = readUrl(url)!;
  expect([urlOf({ ...read.address, port: "" }), read.password]).toEqual(["postgresql://ann@db/shop", password]);
});

test("options that Flintbook does not take are named", () => {
  const { address, ignored } = readUrl("postgresql://ann@db/shop?sslmode=prefer&channel_binding=require")!;
  expect([urlOf(address), ignored]).toEqual(["postgresql://ann@db/shop", ["sslmode=prefer", "channel_binding"]]);
});

test("other text is no address", () => {
  expect(["", "db.example.com", "ftp://host/file", "constructor://x"].map(readUrl)).toEqual(Array(4).fill(undefined));
  expect(urlOf(blank("s3"))).toBe("");
});

test("a connection is named after its place", () => {
  const urls = ["mysql://a@db/shop", "sqlite:///srv/sales.db", "s3://lake/raw", "file:///srv/drop/"];
  expect(urls.map((url) => nameFor(readUrl(url)!.address))).toEqual(["shop", "sales", "lake", "drop"]);
});
