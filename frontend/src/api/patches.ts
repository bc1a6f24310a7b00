type Path = (string | number)[];
type Container = Record<string | number, unknown>;

/** live/patches.py makes the steps of a patch. */
export type Step =
  | { op: "put"; path: Path; value: unknown }
  | { op: "remove"; path: Path }
  | { op: "splice"; path: Path; start: number; count: number; values: unknown[] };

/** Returns a patched copy of the value, which shares with it every part that the patch does not touch. */
export const patched = (value: unknown, patch: Step[]) => patch.reduce((old, step) => applied(old, step, 0), value);

function applied(value: unknown, step: Step, depth: number): unknown {
  if (depth === step.path.length) {
    if (step.op !== "splice") return step.op === "put" ? step.value : undefined;
    const list = value as unknown[];
    return [...list.slice(0, step.start), ...step.values, ...list.slice(step.start + step.count)];
  }
  const key = step.path[depth];
  const part = applied((value as Container)[key], step, depth + 1);
  if (Array.isArray(value)) return value.with(key as number, part);
  const changed = { ...(value as Container), [key]: part };
  if (part === undefined) delete changed[key];
  return changed;
}
