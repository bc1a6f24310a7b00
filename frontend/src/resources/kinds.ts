import type { IconName } from "@blueprintjs/core";

interface Kind {
  icon: IconName;
  label: string;
  color: string;
  /** A resource's URL is this route followed by its id. */
  route: string;
}

const FOLDERS = "/folders/";

export const KINDS: Record<string, Kind> = {
  project: { icon: "projects", label: "Project", color: "var(--muted)", route: FOLDERS },
  home: { icon: "home", label: "Home folder", color: "var(--muted)", route: FOLDERS },
  folder: { icon: "folder-close", label: "Folder", color: "#d1980b", route: FOLDERS },
  workbook: { icon: "data-lineage", label: "Workbook", color: "#e8772e", route: "/workbooks/" },
  dataset: { icon: "th", label: "Dataset", color: "var(--accent)", route: "/datasets/" },
  export: { icon: "export", label: "Export", color: "#8e6bd8", route: "/datasets/" },
  connection: { icon: "data-connection", label: "Connection", color: "#29a634", route: "/connections/" },
  check_group: { icon: "pulse", label: "Check group", color: "var(--success)", route: "/health/groups/" },
  template: { icon: "cube", label: "Template", color: "#00a396", route: "/templates/" },
  object_type: { icon: "box", label: "Object type", color: "#13a3b5", route: "/object-types/" },
  link_type: { icon: "link", label: "Link type", color: "#13a3b5", route: "/link-types/" },
  graph: { icon: "graph", label: "Lineage graph", color: "#9d6fe0", route: "/graphs/" },
  repository: { icon: "git-repo", label: "Code repository", color: "#db5a8c", route: "/repositories/" },
};

export interface OfKind {
  kind: string;
  is_export?: boolean;
}

/** An export is a dataset to the server, so that it can be built and scheduled, and a kind of its own to the user. */
export const shownKind = ({ kind, is_export }: OfKind) => KINDS[is_export ? "export" : kind];

export const CONTAINERS = Object.keys(KINDS).filter((kind) => KINDS[kind].route === FOLDERS);

export const isContainer = (resource: { kind: string }) => CONTAINERS.includes(resource.kind);
export const urlOf = (resource: { id: string; kind: string }) => KINDS[resource.kind].route + resource.id;
/** Returns the address of a dataset's producer, which is a workbook at one of its nodes, a type or a connection. */
export const producerUrl = (producer: { id: string; kind: string }, place: Record<string, string>) =>
  urlOf(producer) + (producer.kind === "workbook" ? `?${new URLSearchParams(place)}` : "");
export const locationOf = (resource: { ancestors: { name: string }[] }) =>
  resource.ancestors.map((folder) => folder.name).join(" / ");
