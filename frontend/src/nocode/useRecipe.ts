import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useMemo, useState } from "react";

import { api, data } from "../api/client";
import { resultVersion } from "../editor/tables";
import type { Recipe, Step } from "../nodes/steps/recipe";
import { useSession, useWorkbook } from "../workbook-state/context";
import type { WorkbookSession } from "../workbook-state/session";
import { mayTryEdit, type Node, shownText } from "../workbook-state/types";

const CHECK_AFTER_MS = 200;

export const recipeNow = ({ state }: WorkbookSession, id: string): Recipe => JSON.parse(shownText(state, id, "recipe"));

/** A node's recipe, saved as a draft like any code. */
export function useRecipe(id: string) {
  const session = useSession();
  const text = useWorkbook((state) => shownText(state, id, "recipe"));
  const readOnly = useWorkbook((state) => !mayTryEdit(state));
  const recipe = useMemo(() => JSON.parse(text) as Recipe, [text]);

  /** From the latest recipe, since a change may come long after the click that asked for it. */
  function change(make: (recipe: Recipe) => Partial<Recipe>) {
    if (readOnly || session.state.nodes[id]?.kind !== "nocode") return;
    const now = recipeNow(session, id);
    session.drafts.type(id, "recipe", JSON.stringify({ ...now, ...make(now) }));
  }
  const changeSteps = (make: (steps: Step[]) => Step[]) => change(({ steps }) => ({ steps: make(steps) }));
  return { recipe, readOnly, change, changeSteps };
}

export type RecipeEditor = ReturnType<typeof useRecipe>;

/** The server's last word on the recipe. While it `isBehind`, that is about an earlier one. */
export function useChecked({ id, inputs }: Node, typed: Recipe) {
  const session = useSession();
  const [recipe, setRecipe] = useState(typed);
  useEffect(() => {
    const timer = setTimeout(() => setRecipe(typed), CHECK_AFTER_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  const surroundings = useWorkbook((state) =>
    [state.revision, ...inputs.map((edge) => resultVersion(state, edge.source))].join(),
  );
  const query = useQuery({
    queryKey: ["recipe", session.id, session.branch, id, recipe, surroundings],
    queryFn: ({ signal }) =>
      data(api.POST("/api/workbooks/{id}/recipe/check", { params: session.params, body: { id, recipe }, signal })),
    placeholderData: keepPreviousData,
    gcTime: 10_000,
  });
  const isBehind = recipe !== typed || query.isPlaceholderData || query.isPending;
  return { checked: query.data, error: query.error, isBehind };
}
