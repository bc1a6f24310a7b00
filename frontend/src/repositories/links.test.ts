import { expect, test } from "vitest";

import { linkedPath } from "./links";

test.each([
  ["docs/README.md", "guide.md#top", "docs/guide.md"],
  ["docs/README.md", "../a%20b.py", "a b.py"],
  ["what? #1/README.md", "./x", "what? #1/x"],
  ["docs/README.md", "/src", "src"],
  ["README.md", "https://example.org/a", null],
  ["README.md", "javascript:alert(1)", null],
  ["README.md", "100%", null],
])("in %s, a link to %s leads to %s", (from, link, path) => expect(linkedPath(from, link)).toBe(path));
