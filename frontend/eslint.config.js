import js from "@eslint/js";
import hooks from "eslint-plugin-react-hooks";
import typescript from "typescript-eslint";

/** The folders of src, from the top down. A folder may import only from the rows below its own. */
const LAYERS = [
  ["app"],
  ["workbook", "lineage", "files", "account"],
  ["node-tests"],
  ["nocode", "manual-entry", "templates", "exchange"],
  ["branches", "results"],
  ["dataset", "editor", "commands", "environments", "repositories"],
  ["objects", "nodes", "connections"],
  ["health", "workbook-state"],
  ["schedules"],
  ["builds"],
  ["shell"],
  ["jobs", "sharing", "notifications"],
  ["resources", "diff", "canvas"],
  ["table", "upload", "code"],
  ["api"],
  ["ui"],
];

const restrict = (files, selector, message) => ({
  files: [files],
  rules: { "no-restricted-syntax": ["error", { selector, message }] },
});

// An import leaves its folder by one "../" more than its file is deep. Unlike no-restricted-imports, this sees import().
const layerRules = LAYERS.flatMap((row, index) => {
  const below = LAYERS.slice(index + 1).flat();
  return row.flatMap((folder) =>
    [0, 1, 2].map((depth) =>
      restrict(
        `src/${folder}/${"*/".repeat(depth)}*.{ts,tsx}`,
        String.raw`[source.value=/^(\.\.\/){${depth + 1}}(?!(${below.join("|")})\/)/]`,
        `${folder} may import only from the folders below it in LAYERS, in eslint.config.js.`,
      ),
    ),
  );
});

export default typescript.config(
  { ignores: ["src/api/schema.d.ts"] },
  js.configs.recommended,
  typescript.configs.recommended,
  {
    plugins: { "react-hooks": hooks },
    rules: { "react-hooks/rules-of-hooks": "error", "react-hooks/exhaustive-deps": "error" },
  },
  // This fails every file for which the layers have no rule to replace it.
  restrict(
    "src/*/**/*.{ts,tsx}",
    "Program",
    "Add this file's folder to LAYERS in eslint.config.js. Subfolders go at most two deep.",
  ),
  layerRules,
);
