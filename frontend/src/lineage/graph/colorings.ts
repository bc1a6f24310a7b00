import { KINDS } from "../../resources/kinds";
import { countOf, formatDuration, relativeTime } from "../../ui/time";
import { HIDDEN, kindOf } from "../state/kinds";
import type { LineageNode } from "../state/view";

/** A swatch is a line of the legend. A node says it in words too, by its `text` or else the label. */
export interface Swatch {
  label: string;
  color: string;
  order: number;
  text?: string;
}

interface Coloring {
  label: string;
  /** This takes the graph's nodes, and gives the swatch of each. */
  over: (nodes: LineageNode[]) => (node: LineageNode) => Swatch;
}

const [GREEN, AMBER, ORANGE, RED, BLUE, VIOLET, CYAN, GREY] = [
  "#32a467",
  "#d1a10b",
  "#e8772e",
  "#e0484d",
  "#4c90f0",
  "#9d6fe0",
  "#13b0c4",
  "#8f99a8",
];
const RAMP = ["#e3c13b", "#7fb84f", "#21a598", "#3a7fd0", "#7a4fc9"];
const CATEGORIES = [BLUE, ORANGE, GREEN, VIOLET, CYAN, "#e0569b", AMBER, "#a6743c"];
const HOUR = 3600;

const none = (label: string): Swatch => ({ label, color: GREY, order: Number.MAX_VALUE });
const each = (swatch: (node: LineageNode) => Swatch) => () => swatch;

/** Colours a node by the first case that holds. */
const cases = (otherwise: string, ...table: [label: string, color: string, holds: (node: LineageNode) => unknown][]) =>
  each((node) => {
    const order = table.findIndex(([, , holds]) => holds(node));
    return order < 0 ? none(otherwise) : { label: table[order][0], color: table[order][1], order };
  });

function scale(value: number, text: string, steps: [below: number, label: string][]): Swatch {
  const order = steps.findIndex(([below]) => value < below);
  return { label: steps[order][1], color: RAMP[order], order, text };
}

const categories =
  (otherwise: string, nameOf: (node: LineageNode) => string | null | undefined) => (nodes: LineageNode[]) => {
    const orders = new Map(
      [...new Set(nodes.flatMap((node) => nameOf(node) ?? []))].sort().map((name, at) => [name, at]),
    );
    return (node: LineageNode) => {
      const label = nameOf(node);
      if (!label) return none(otherwise);
      const order = orders.get(label)!;
      return { label, color: CATEGORIES[order % CATEGORIES.length], order };
    };
  };

const staleBy = (kind: string) => (node: LineageNode) => node.stale?.includes(kind);
const healthIs = (status: string) => (node: LineageNode) => node.health === status;
const jobIs = (status: string) => (node: LineageNode) => node.job?.status === status;

export const COLORINGS: Record<string, Coloring> = {
  stale: {
    label: "Out-of-date",
    over: cases(
      "Not made on these branches",
      ["Never built", RED, staleBy("never_built")],
      [
        "Out of date: edits waiting",
        "#e0569b",
        (node) => node.producer?.kind.endsWith("_type") && staleBy("logic")(node),
      ],
      ["Out of date: input trashed or deleted", RED, staleBy("absent")],
      ["Out of date: logic changed", VIOLET, staleBy("logic")],
      ["Out of date: input changed", ORANGE, staleBy("data")],
      ["Out of date: a later send was begun", ORANGE, staleBy("sent")],
      ["Out of date with an ancestor", AMBER, staleBy("ancestor")],
      ["May be behind its source", CYAN, (node) => node.reads_outside],
      ["Up to date", GREEN, (node) => node.buildable],
      ["Uploaded", BLUE, (node) => node.uploaded],
      ["Object type", KINDS.object_type.color, (node) => node.kind === "object_type"],
      ["Connection", "#a6743c", (node) => node.kind === "connection"],
    ),
  },
  status: {
    label: "Build status",
    over: cases(
      "No job",
      ["Failed", RED, jobIs("failed")],
      ["Aborted", ORANGE, jobIs("aborted")],
      ["Canceled", AMBER, jobIs("canceled")],
      ["Running", BLUE, jobIs("running")],
      ["Queued", VIOLET, jobIs("queued")],
      ["Succeeded", GREEN, jobIs("succeeded")],
      ["Skipped as up to date", RAMP[2], jobIs("skipped")],
    ),
  },
  health: {
    label: "Data Health",
    over: cases(
      "No checks",
      ["Blocked a bad batch", VIOLET, healthIs("blocked")],
      ["Failing", RED, healthIs("failing")],
      ["Can't be evaluated", ORANGE, healthIs("error")],
      ["Passing", GREEN, healthIs("passing")],
      ["Waiting for a first result", BLUE, healthIs("waiting")],
      ["Paused", AMBER, healthIs("paused")],
    ),
  },
  built: {
    label: "Time last built",
    over: each(({ data }) =>
      data
        ? scale((Date.now() - Date.parse(data.written_at)) / 1000, relativeTime(data.written_at), [
            [HOUR, "In the last hour"],
            [24 * HOUR, "In the last day"],
            [7 * 24 * HOUR, "In the last week"],
            [30 * 24 * HOUR, "In the last 30 days"],
            [Infinity, "Earlier"],
          ])
        : none("No data"),
    ),
  },
  duration: {
    label: "Build duration",
    over: each(({ data }) =>
      typeof data?.seconds === "number"
        ? scale(data.seconds, formatDuration(data.seconds * 1000), [
            [10, "Under 10 s"],
            [60, "10 s to 1 min"],
            [600, "1 to 10 min"],
            [HOUR, "10 min to 1 h"],
            [Infinity, "1 h or more"],
          ])
        : none("No job"),
    ),
  },
  rows: {
    label: "Row count",
    over: each(({ data }) =>
      typeof data?.rows === "number"
        ? scale(data.rows, countOf(data.rows, "row"), [
            [1, "Empty"],
            [1e3, "Under 1,000"],
            [1e5, "1,000 to 100,000"],
            [1e7, "100,000 to 10 million"],
            [Infinity, "10 million or more"],
          ])
        : none("No table"),
    ),
  },
  project: { label: "Project", over: categories("Shared with you", (node) => node.project) },
  type: {
    label: "Resource type",
    over: categories("", (node) => (node.uploaded ? "Uploaded dataset" : kindOf(node).label)),
  },
  branch: { label: "Branch", over: categories("No data", (node) => node.data?.branch) },
};

/** An address can name a colouring that does not exist. */
export const coloringName = (name: string) => (Object.hasOwn(COLORINGS, name) ? name : "stale");

export function swatchesOf(coloring: string, nodes: LineageNode[]): Map<string, Swatch> {
  const swatchOf = COLORINGS[coloringName(coloring)].over(nodes.filter((node) => node.kind !== HIDDEN));
  const hidden = { ...none("No access"), text: "You can't view this" };
  return new Map(nodes.map((node) => [node.id, node.kind === HIDDEN ? hidden : swatchOf(node)]));
}

/** Returns the swatches in use, each with its nodes. */
export function legendOf(swatches: Map<string, Swatch>) {
  const lines = new Map<string, Swatch & { ids: string[] }>();
  for (const [id, swatch] of swatches) {
    if (!lines.has(swatch.label)) lines.set(swatch.label, { ...swatch, ids: [] });
    lines.get(swatch.label)!.ids.push(id);
  }
  return [...lines.values()].sort((a, b) => a.order - b.order);
}
