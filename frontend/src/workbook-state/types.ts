import type { Schemas } from "../api/client";
import type { Point, Positions } from "../canvas/layout";

export type Edge = Required<Schemas["Edge"]>;
export type Node = Required<Omit<Schemas["Node"], "inputs">> & { inputs: Edge[] };
export type ColorGroup = Schemas["ColorGroup"];
export type NodeState = Schemas["NodeState"];
export type Job = Schemas["JobOut"];
export type Edit = Schemas["Edits"]["edits"][number];
export type Edited = Schemas["EditedOut"];
export type Scope = NonNullable<Schemas["RunIn"]["scope"]>;
export type { Point, Positions };
/** The field `recipe` holds the steps of a no-code node, whose text is their JSON. So it is with `tests`. */
export type TextField = "code" | "description" | "recipe" | "tests";
export const isJson = (field: unknown): field is "recipe" | "tests" => field === "recipe" || field === "tests";

/** A draft is text that was typed here and that the server has not confirmed. */
export interface Draft {
  /** The id is a node's, or "global:python". */
  id: string;
  field: TextField;
  text: string;
  /** The draft grew from this text of the server's. */
  base: string;
  /** `base` is from this revision. */
  since?: number;
  /** These texts were sent without an answer, and so may have been stored. */
  unanswered?: string[];
  /** This is the typed side of a conflict that `text` settles otherwise, for History to keep. */
  unchosen?: string;
  /** If the draft's node is deleted, this copy of it can take the text. */
  node?: Pick<Node, "name" | "kind"> & Partial<Node>;
  /** The server could not be reached, and the save will be tried again. */
  delayed?: boolean;
  /** This says why the server refused the draft. */
  refused?: { message: string; clash?: Clash };
}

/** Someone else changed the same lines, cells or step. */
export interface Clash {
  /** The server now has this text. */
  current: string;
  /** The text becomes the first if the other person wins the parts that clash, and the second if the draft does. */
  outcomes: [string, string];
  /** The clash is about this text of the draft. */
  text: string;
}

/** This is a draft that its author gave up. */
export interface Discarded {
  /** The browser keeps the draft under this key. */
  key: string;
  at: string;
  draft: Draft;
}

export interface Peer {
  user: string;
  node: string | null;
}

export interface WorkbookState {
  info: Schemas["WorkbookOut"] | null;
  /** This says why the workbook can't be shown. */
  error: Error | null;
  /** The revision is 0 until the graph has loaded. */
  revision: number;
  /** These are the nodes' ids in run order. */
  order: string[];
  /** A node or a state that did not change keeps its identity, so that only what changed is drawn again. */
  nodes: Record<string, Node>;
  states: Record<string, NodeState>;
  groups: ColorGroup[];
  globalCode: Record<string, string>;
  ansi: boolean;
  accelerate: boolean;
  /** This is the id of the branch's environment. */
  environment: string;
  selection: string[];
  drafts: Record<string, Draft>;
  /** The newest discarded draft comes first. */
  discarded: Discarded[];
  /** This holds where nodes were put in this tab, until the server has answered. */
  moving: Positions;
  /** These other tabs are on the same branch. */
  peers: Record<string, Peer>;
  /** This tab's graph edits made these revisions. */
  undoable: number[];
  redoable: number[];
  /** The protected branch last refused these edits. They are kept for the offer to make them on a new branch. */
  barred: { edits: Edit[] } | null;
}

/** On a protected branch an editor may start an edit, which then moves to a new branch. */
export const mayTryEdit = ({ info }: WorkbookState) => !info?.cannot_edit || (info.protected && info.role !== "viewer");
export const whyNotTryEdit = (state: WorkbookState) => !mayTryEdit(state) && state.info?.cannot_edit;

export const draftKey = (id: string, field: TextField) => `${id}/${field}`;

/** Returns 12 hex digits. crypto.randomUUID is missing on plain HTTP. */
export const newId = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(6)), (byte) => byte.toString(16).padStart(2, "0")).join("");

export function storedText(state: WorkbookState, id: string, field: TextField): string | undefined {
  if (isJson(field)) return state.nodes[id] && JSON.stringify(state.nodes[id][field]);
  return id.startsWith("global:") ? state.globalCode[id.slice("global:".length)] : state.nodes[id]?.[field];
}

/** Returns the text that an editor shows. */
export const shownText = (state: WorkbookState, id: string, field: TextField) =>
  state.drafts[draftKey(id, field)]?.text ?? storedText(state, id, field) ?? "";

/** Returns the nodes where the user sees them. */
export const placedNodes = (state: WorkbookState, ids = state.order): Node[] =>
  ids.filter((id) => id in state.nodes).map((id) => ({ ...state.nodes[id], ...state.moving[id] }));

export const isActive = (job: Job | null | undefined) => job?.status === "queued" || job?.status === "running";
