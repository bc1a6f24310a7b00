import type { Schemas } from "../api/client";

export type Choice = Required<Schemas["EnvironmentChoice"]>;
export type Package = Schemas["NamedPackage"];
export type Language = Package["language"];
export type Versions = Record<string, string>;
export type Contents = Schemas["SessionEnvironment"];

export const LANGUAGES = { python: "Python", r: "R" } as const;
export const EACH_LANGUAGE = Object.keys(LANGUAGES) as Language[];

export interface Row {
  name: string;
  version: string;
}

/** A draft is a choice while it is being typed. */
export interface Draft extends Record<Language, Row[]> {
  profile: Choice["profile"];
  pins: Choice["shared_code"];
}

const rowsOf = (versions: Versions) =>
  Object.entries(versions).map(([name, version]) => ({ name, version: version.replace(/^==(?=[^,]*$)/, "") }));

export const draftOf = (choice: Choice): Draft => ({
  profile: choice.profile,
  pins: choice.shared_code,
  python: rowsOf(choice.python_packages),
  r: rowsOf(choice.r_packages),
});

/** A whole requirement, such as polars>=1.2, may stand in the place of a name. */
function versionsOf(rows: Row[]): Versions {
  const versions = new Map<string, string>();
  for (const row of rows.filter(({ name, version }) => (name + version).trim())) {
    const [, name, rest] = /^([^<>=!~]*)(.*)$/s.exec(row.name)!.map((part) => part.trim());
    if (versions.has(name)) throw new Error(`${name} is listed twice.`);
    versions.set(name, [rest, row.version.trim()].filter(Boolean).join(","));
  }
  return Object.fromEntries(versions);
}

export const choiceOf = (draft: Draft): Choice => ({
  profile: draft.profile,
  python_packages: versionsOf(draft.python),
  r_packages: versionsOf(draft.r),
  shared_code: draft.pins,
});

export const lists = (draft: Draft, { language, name }: Package) => draft[language].some((row) => row.name === name);

export const withPackages = (draft: Draft, packages: Package[]): Draft =>
  packages.reduce(
    (result, each) =>
      lists(result, each)
        ? result
        : { ...result, [each.language]: [...result[each.language], { name: each.name, version: "" }] },
    draft,
  );

export const spell = (versions: Versions = {}) => Object.entries(versions).map(([name, version]) => name + version);

/** Returns Spark's settings and the memory, by name. */
export function computeOf(definition: Schemas["EnvironmentDefinition"]): Versions {
  const memory = { "Spark's memory": definition.driver_memory_mb, "A job's memory": definition.kernel_memory_mb };
  const set = Object.entries(memory).flatMap(([name, size]) => (size ? [[name, `${size} MB`]] : []));
  return { ...Object.fromEntries(set), ...definition.spark_settings };
}

export interface Line {
  group: string;
  name: string;
  requested: string;
  resolved: string;
}

/** What was asked for comes first. */
export function linesOf({ requested, resolved }: Contents): Line[] {
  const packages = EACH_LANGUAGE.flatMap((language) => {
    const asked = new Map(Object.entries(requested[`${language}_packages`] ?? {}));
    const found = new Map(Object.entries(resolved[language] ?? {}));
    return [...new Set([...asked.keys(), ...found.keys()])].map((name) => ({
      group: LANGUAGES[language] as string,
      name,
      requested: asked.has(name) ? asked.get(name) || "any" : "",
      resolved: found.get(name) ?? "",
    }));
  });
  const compute = Object.entries(computeOf(requested)).map(([name, value]) => ({
    group: "Compute",
    name,
    requested: value,
    resolved: value,
  }));
  return [...packages.filter((line) => line.requested), ...compute, ...packages.filter((line) => !line.requested)];
}

export function differences(one: Contents, other: Contents) {
  const [ours, theirs] = [one, other].map(
    (side) => new Map(linesOf(side).map((line) => [`${line.group} ${line.name}`, line])),
  );
  return [...new Map([...ours, ...theirs])]
    .map(([key, { group, name }]) => ({ group, name, one: ours.get(key)?.resolved, other: theirs.get(key)?.resolved }))
    .filter((line) => line.one !== line.other);
}

/** Describes a change of environment, for the history. */
export function choiceFacts(before: Partial<Choice> | null, after: Partial<Choice> | null) {
  const [old, now] = [before?.profile, after?.profile];
  const verb = old?.name === now?.name ? "updated" : "chosen";
  const profile =
    old?.version === now?.version && verb === "updated" ? [] : [`Profile ${now?.name ?? "Default"} ${verb}`];
  const packages = EACH_LANGUAGE.flatMap((language) => {
    const [had, has] = [before, after].map((side) => spell(side?.[`${language}_packages`]));
    const only = (side: string[], other: string[], fate: string) =>
      side.filter((each) => !other.includes(each)).map((each) => `${LANGUAGES[language]} package ${each} ${fate}`);
    return [...only(had, has, "removed"), ...only(has, had, "added")];
  });
  const [pinned, pins] = [before, after].map((side) => side?.shared_code ?? {});
  const code = Object.keys({ ...pinned, ...pins })
    .filter((id) => pinned[id] !== pins[id])
    .map((id) => `Shared code ${!pinned[id] ? "added" : pins[id] ? "moved to another commit or branch" : "removed"}`);
  return [...profile, ...packages, ...new Set(code)];
}
