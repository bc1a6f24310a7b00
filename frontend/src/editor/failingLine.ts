import type { Extension, Text } from "@codemirror/state";
import { Decoration, EditorView } from "@codemirror/view";

import type { Schemas } from "../api/client";
import type { WorkbookState } from "../workbook-state/types";

type Failure = Schemas["Failure"];

/** Returns the latest failure in this code, which may have come from running a descendant. */
export function failureIn(state: WorkbookState, id: string): Failure | undefined {
  const placeOf = ({ step, in_global_code }: Failure) =>
    in_global_code ? `global:${state.nodes[step ?? ""]?.kind}` : step;
  const jobs = Object.entries(state.states).flatMap(([key, { job, job_is_old }]) =>
    job?.failure && placeOf(job.failure) === id && (key === id || !job_is_old) ? [job] : [],
  );
  return jobs.sort((a, b) => b.created_at.localeCompare(a.created_at))[0]?.failure ?? undefined;
}

/** Finds where the line that failed is now. A line that has been edited is not found. */
export function findLine(doc: Text, { line, source_line }: Pick<Failure, "line" | "source_line">): number | undefined {
  if (!line || !source_line) return undefined;
  const same = doc.toJSON().flatMap((text, at) => (text.trim() === source_line.trim() ? [at + 1] : []));
  return same.includes(line) ? line : same.length === 1 ? same[0] : undefined;
}

export function failingLine(failure: Failure): Extension {
  const mark = Decoration.line({ class: "failing-line", attributes: { title: failure.message } });
  return EditorView.decorations.compute(["doc"], ({ doc }) => {
    const number = findLine(doc, failure);
    return number ? Decoration.set(mark.range(doc.line(number).from)) : Decoration.none;
  });
}
