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
/** The field `recipe` holds the steps of a no-code node, whose text is their JSON. */
export type TextField = "code" | "description" | "recipe";

/** Text that was typed here and that the server has not confirmed. */
export interface Draft {
  /** A node's id, or "global:python". */
  id: string;
  field: TextField;
  text: string;
  /** The server's text that it grew from. */
  base: string;
  /** The revision that `base` is from. */
  since?: number;
  /** What was sent without an answer, and so may have been stored. */
  unanswered?: string[];
  /** The typed side of a conflict that `text` settles otherwise, for History to keep. */
  unchosen?: string;
  /** What to put the text in if its node is deleted. */
  node?: Pick<Node, "name" | "kind"> & Partial<Node>;
  /** The server could not be reached, and it will be tried again. */
  delayed?: boolean;
  /** Why the server refused it. */
  refused?: { message: string; clash?: Clash };
}

/** Someone else changed the same lines, cells or step. */
export interface Clash {
  /** The server's text. */
  current: string;
  /** What the text becomes if they win the parts that clash, and if the draft does. */
  outcomes: [string, string];
  /** The text of the draft that this is about. */
  text: string;
}

/** A draft that its author gave up. */
export interface Discarded {
  /** Where the browser keeps it. */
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
  /** Why the workbook can't be shown. */
  error: Error | null;
  /** 0 until the graph has loaded. */
  revision: number;
  /** Node ids in run order. */
  order: string[];
  /** A node or a state that did not change keeps its identity, so that only what changed is drawn again. */
  nodes: Record<string, Node>;
  states: Record<string, NodeState>;
  groups: ColorGroup[];
  globalCode: Record<string, string>;
  ansi: boolean;
  /** The id of the branch's environment. */
  environment: string;
  selection: string[];
  drafts: Record<string, Draft>;
  /** Newest first. */
  discarded: Discarded[];
  /** Where nodes were put here, until the server has answered. */
  moving: Positions;
  /** Other tabs on this branch. */
  peers: Record<string, Peer>;
  /** Revisions made by this tab's graph edits. */
  undoable: number[];
  redoable: number[];
  /** The last edits that were refused because the branch is protected, for the offer to make them on a new one. */
  barred: { edits: Edit[] } | null;
}

/** On a protected branch an editor may start an edit, which then moves to a new branch. */
export const mayTryEdit = ({ info }: WorkbookState) => !info?.cannot_edit || (info.protected && info.role !== "viewer");
export const whyNotTryEdit = (state: WorkbookState) => !mayTryEdit(state) && state.info?.cannot_edit;

export const draftKey = (id: string, field: TextField) => `${id}/${field}`;

/** 12 hex digits. crypto.randomUUID is missing on plain HTTP. */
export const newId = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(6)), (byte) => byte.toString(16).padStart(2, "0")).join("");

export function storedText(state: WorkbookState, id: string, field: TextField): string | undefined {
  if (field === "recipe") return state.nodes[id] && JSON.stringify(state.nodes[id].recipe);
  return id.startsWith("global:") ? state.globalCode[id.slice("global:".length)] : state.nodes[id]?.[field];
}

/** What an editor shows. */
export const shownText = (state: WorkbookState, id: string, field: TextField) =>
  state.drafts[draftKey(id, field)]?.text ?? storedText(state, id, field) ?? "";

/** The nodes where the user sees them. */
export const placedNodes = (state: WorkbookState, ids = state.order): Node[] =>
  ids.filter((id) => id in state.nodes).map((id) => ({ ...state.nodes[id], ...state.moving[id] }));

export const isActive = (job: Job | null | undefined) => job?.status === "queued" || job?.status === "running";
