import { Icon } from "@blueprintjs/core";
import { useQuery } from "@tanstack/react-query";
import { Link } from "react-router";

import { api } from "../../api/client";
import { live } from "../../api/liveQuery";
import { producerUrl, urlOf } from "../../resources/kinds";
import { Notice, Waiting } from "../../table/Notice";
import { formatCount, formatDuration, fullTime } from "../../ui/time";
import { useSwatches } from "../graph/useElements";
import { LINEAGE, selectedNodes, useExplorer, useLineage } from "../state/explorer";
import { HIDDEN, kindOf, nameOf } from "../state/kinds";
import { branchesOf, type LineageNode } from "../state/view";

const MAX_LISTED = 200;

export function DetailsPanel() {
  const graph = useLineage((state) => state.graph);
  const selection = useLineage((state) => state.selection);
  const nodes = selectedNodes({ graph, selection });
  if (nodes.length !== 1) return <Listed nodes={nodes.length ? nodes : graph.nodes} />;
  if (nodes[0].kind === HIDDEN) return <Notice>This is in the trash, or not shared with you.</Notice>;
  return <Details node={nodes[0]} />;
}

function Listed({ nodes }: { nodes: LineageNode[] }) {
  const explorer = useExplorer();
  const swatches = useSwatches();
  if (!nodes.length) return <Notice>The graph is empty.</Notice>;
  return (
    <div className="lineage-list">
      {nodes.slice(0, MAX_LISTED).map((node) => {
        const { color, label, text = label } = swatches.get(node.id)!;
        return (
          <button key={node.id} className="lineage-line row" title={node.path} onClick={() => explorer.reveal(node.id)}>
            <span className="lineage-swatch" style={{ background: color }} />
            <span className="ellipsis grow">{nameOf(node)}</span>
            <span className="ellipsis muted">{text}</span>
          </button>
        );
      })}
      {nodes.length > MAX_LISTED && <p className="muted">and {formatCount(nodes.length - MAX_LISTED)} more</p>}
    </div>
  );
}

function Details({ node }: { node: LineageNode }) {
  const { id, kind = "", producer, data, job, stale } = node;
  const facts = {
    Path: node.path,
    "Sends to": node.destination,
    [producer?.kind === "connection" ? "Connection" : "Made by"]: producer ? (
      <Link to={producerUrl(producer, { branch: producer.branch, node: producer.key })}>{producer.name}</Link>
    ) : node.uploaded ? (
      "Uploads"
    ) : (
      kind === "dataset" && "A workbook, type or connection that you can't view"
    ),
    "Data from": kind === "dataset" && !node.is_export && (data?.branch ?? "None of these branches"),
    [node.is_export ? "Sends" : "Rows"]: typeof data?.rows === "number" && formatCount(data.rows),
    [node.is_export ? "Last sent" : "Written"]: data && fullTime(data.written_at),
    Took: typeof data?.seconds === "number" && formatDuration(data.seconds * 1000),
    "Last job": job && (
      <Link to={`/builds/${job.build}`}>
        {job.status}, in build {job.build}
      </Link>
    ),
  };
  return (
    <>
      <h4 className="row">
        <Icon icon={kindOf(node).icon} size={14} className="muted" />
        <Link
          className="ellipsis"
          to={urlOf({ id, kind }) + (data ? `?${new URLSearchParams({ branch: data.branch })}` : "")}
        >
          {node.name}
        </Link>
      </h4>
      <dl className="lineage-facts">
        {Object.entries(facts)
          .filter(([, value]) => value)
          .map(([name, value]) => (
            <div key={name}>
              <dt className="muted">{name}</dt>
              <dd>{value}</dd>
            </div>
          ))}
      </dl>
      {stale?.length ? (
        <Reasons id={id} />
      ) : node.reads_outside ? (
        <div className="row">
          <Icon icon="globe-network" className="muted" /> It reads outside data, which may have changed since. Every
          build reads that again.
        </div>
      ) : (
        node.buildable && (
          <div className="row">
            <Icon icon="tick" intent="success" /> Up to date
          </div>
        )
      )}
    </>
  );
}

function Reasons({ id }: { id: string }) {
  const explorer = useExplorer();
  const body = branchesOf(useLineage((state) => state.view));
  const trail = useQuery({
    queryKey: [LINEAGE, "reasons", id, body],
    queryFn: live(() => api.POST("/api/lineage/datasets/{id}/reasons", { params: { path: { id } }, body })),
  });
  if (!trail.data) return <Waiting error={trail.error} retry={trail.refetch} />;
  // In a long trail the root causes matter most.
  const isLong = trail.data.length > MAX_LISTED;
  const steps = trail.data.filter((step, at) => !isLong || !at || step.reasons.some((reason) => reason.is_root));
  return (
    <section aria-label="Why it is out of date">
      <h4>Why it is out of date</h4>
      {steps.slice(0, MAX_LISTED).map((step) => (
        <div key={step.id} className="lineage-step">
          <button className="lineage-line" onClick={() => explorer.reveal(step.id)}>
            <b>{step.name}</b>
          </button>
          {step.reasons.map(({ message, through, is_root }, at) => (
            <button key={at} className="lineage-line" onClick={() => explorer.reveal(through ?? step.id)}>
              {is_root && <span className="lineage-root">Root cause</span>} {message}
            </button>
          ))}
        </div>
      ))}
      {isLong && <p className="muted">{formatCount(trail.data.length - 1)} of its ancestors are out of date.</p>}
    </section>
  );
}
