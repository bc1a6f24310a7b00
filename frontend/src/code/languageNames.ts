export const LANGUAGE_NAMES: Record<string, string> = { python: "Python", sql: "SQL", r: "R" };
