import type { Schemas } from "../api/client";

export type Options = Schemas["ReadOptions"];

// These options say how values are spelled, and change no column's name.
const OF_VALUES = ["decimal", "date_order", "century_start", "nanoseconds"];

const without = <T>(byColumn: Record<string, T> | undefined, column: string) =>
  Object.fromEntries(Object.entries(byColumn ?? {}).filter(([other]) => other !== column));

/** Gives the ways to change how a file is read. `onOtherColumns` hears of a change that may rename the columns. */
export function answering(options: Options, setOptions: (options: Options) => void, onOtherColumns?: () => void) {
  /** Lays options over those given. What is said of one column leaves the others as they are. */
  function accept({ types, nulls, ...others }: Options) {
    const merged = { types: { ...options.types, ...types }, nulls: { ...options.nulls, ...nulls } };
    setOptions({ ...options, ...others, ...merged });
  }

  return {
    options,
    accept,
    /** Types and nulls go by column name, so they are dropped when the columns may change. */
    setOption(option: string, value: string) {
      if (option === "type") {
        const at = value.lastIndexOf("=");
        return accept({ types: { [value.slice(0, at)]: value.slice(at + 1) } });
      }
      const answer = { [option]: value || undefined };
      if (OF_VALUES.includes(option)) return accept(answer);
      onOtherColumns?.();
      setOptions({ ...options, types: {}, nulls: {}, ...answer });
    },
    setType(column: string, type: string) {
      if (type) accept({ types: { [column]: type } });
      else setOptions({ ...options, types: without(options.types, column), nulls: without(options.nulls, column) });
    },
  };
}

export type Answers = ReturnType<typeof answering>;
