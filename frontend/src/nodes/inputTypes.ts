import type { Edge } from "../workbook-state/types";

type InputType = Edge["type"];

export const INPUT_TYPES: Record<InputType, string> = {
  spark: "Spark dataframe",
  pandas: "Pandas dataframe",
  transform: "Transform input",
  object: "Object",
};
const R_INPUT_TYPES = { spark: "R data.frame", transform: INPUT_TYPES.transform, object: INPUT_TYPES.object };

/** Returns the `options` and `value` of a select. R has one kind of table, which both table types stand for. */
export function inputTypeChoice(language: string, type: InputType) {
  const isR = language === "r";
  return {
    options: Object.entries(isR ? R_INPUT_TYPES : INPUT_TYPES).map(([value, label]) => ({ value, label })),
    value: isR && type === "pandas" ? "spark" : type,
  };
}
