import { keepPreviousData, useQuery } from "@tanstack/react-query";

import { api, data, queryClient, type Schemas } from "../api/client";
import { type Call } from "../api/live";
import { live } from "../api/liveQuery";

export type Parameter = Required<Schemas["TemplateParameter"]>;
export type Setting = Parameter["default"];
type Choices = "write" | "reads_outside";
export type Step = Required<Omit<Schemas["TemplateStep"], Choices>> & Pick<Schemas["TemplateStep"], Choices>;
export type Content = Required<Omit<Schemas["TemplateContent"], "parameters" | "steps">> & {
  parameters: Parameter[];
  steps: Step[];
};
export type Template = Omit<Schemas["TemplateOut"], "content"> & { content: Content };
export type Pin = Omit<Schemas["TemplatePin"], "parameters" | "step"> & { parameters: Parameter[]; step: Step };

export const PARAMETER_TYPES: Record<Parameter["type"], string> = {
  dataset: "Dataset",
  column: "Column",
  columns: "Columns",
  text: "Text",
  number: "Number",
  select: "Select",
  multiselect: "Multiselect",
  boolean: "Boolean",
  list: "List of texts",
  numbers: "List of numbers",
};

export const titleOf = (parameter: Parameter) => parameter.label || parameter.name;
export const wholeCode = (step?: Step) =>
  step ? [step.global_code.trim(), step.code].filter(Boolean).join("\n\n\n") : "";

/** Returns a version of the template, by default the latest. */
export function useTemplate(id: string, version?: number) {
  return useQuery({
    queryKey: ["templates", id, version],
    queryFn: live(
      () => api.GET("/api/templates/{id}", { params: { path: { id }, query: { version } } }) as Call<Template>,
    ),
  });
}

export const refreshTemplates = () => queryClient.invalidateQueries({ queryKey: ["templates"] });

export const useVersions = (id: string) =>
  useQuery({
    queryKey: ["templates", id, "versions"],
    queryFn: live(() => api.GET("/api/templates/{id}/versions", { params: { path: { id } } })),
  });

export const useTemplateSearch = (search: string) =>
  useQuery({
    queryKey: ["templates", "search", search],
    queryFn: () => data(api.GET("/api/templates", { params: { query: { search } } })) as Promise<Template[]>,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
