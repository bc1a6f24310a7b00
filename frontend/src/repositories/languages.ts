import type { Language } from "../code/setup";

const BY_EXTENSION = new Map<string, Language>([
  ["py", "python"],
  ["sql", "sql"],
  ["r", "r"],
  ["md", "markdown"],
  ["java", "java"],
  ["gradle", "groovy"],
  ["json", "json"],
  ["toml", "toml"],
  ["xml", "xml"],
  ["yml", "yaml"],
  ["yaml", "yaml"],
]);

export const languageOf = (path: string) => BY_EXTENSION.get(path.split(".").at(-1)!.toLowerCase()) ?? "text";
