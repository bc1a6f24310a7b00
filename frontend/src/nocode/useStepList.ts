import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useMemo, useState } from "react";

import { api, data } from "../api/client";
import { resultVersion } from "../editor/tables";
import { traitsOf } from "../nodes/kinds";
import type { StepList, Step } from "../nodes/steps/stepList";
import { useSession, useWorkbook } from "../workbook-state/context";
import type { WorkbookSession } from "../workbook-state/session";
import { mayTryEdit, type Node, shownText } from "../workbook-state/types";

const CHECK_AFTER_MS = 200;

export const stepListNow = ({ state }: WorkbookSession, id: string): StepList =>
  JSON.parse(shownText(state, id, "recipe"));

/** Holds a node's list of steps, which is saved as a draft like any code. */
export function useStepList(id: string) {
  const session = useSession();
  const text = useWorkbook((state) => shownText(state, id, "recipe"));
  const readOnly = useWorkbook((state) => !mayTryEdit(state));
  const stepList = useMemo(() => JSON.parse(text) as StepList, [text]);

  /** Changes the latest list of steps, since a change may come long after the click that asked for it. */
  function change(make: (stepList: StepList) => Partial<StepList>) {
    if (readOnly || !traitsOf(session.state.nodes[id]).hasSteps) return;
    const now = stepListNow(session, id);
    session.drafts.type(id, "recipe", JSON.stringify({ ...now, ...make(now) }));
  }
  const changeSteps = (make: (steps: Step[]) => Step[]) => change(({ steps }) => ({ steps: make(steps) }));
  return { stepList, readOnly, change, changeSteps };
}

export type StepListEditor = ReturnType<typeof useStepList>;

/** Returns the server's last check of the steps. While `isBehind` is true, that check is about an earlier list. */
export function useChecked({ id, inputs }: Node, typed: StepList) {
  const session = useSession();
  const [stepList, setStepList] = useState(typed);
  useEffect(() => {
    const timer = setTimeout(() => setStepList(typed), CHECK_AFTER_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  const surroundings = useWorkbook((state) =>
    [state.revision, ...inputs.map((edge) => resultVersion(state, edge.source))].join(),
  );
  const query = useQuery({
    queryKey: ["steps", session.id, session.branch, id, stepList, surroundings],
    queryFn: ({ signal }) =>
      data(
        api.POST("/api/workbooks/{id}/steps/check", {
          params: session.params,
          body: { id, step_list: stepList },
          signal,
        }),
      ),
    placeholderData: keepPreviousData,
    gcTime: 10_000,
  });
  const isBehind = stepList !== typed || query.isPlaceholderData || query.isPending;
  return { checked: query.data, error: query.error, isBehind };
}
