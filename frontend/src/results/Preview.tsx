import { Button, Icon, Spinner } from "@blueprintjs/core";

import { FileList } from "../dataset/DetailsTab";
import { useJobDetail } from "../jobs/job";
import { absenceOf } from "../nodes/absence";
import { traitsOf } from "../nodes/kinds";
import { useStatus } from "../nodes/NodeStatus";
import type { Result } from "../nodes/result";
import { Grid } from "../table/Grid";
import { Notice } from "../table/Notice";
import { useSession, useWorkbook } from "../workbook-state/context";
import type { Job, Node } from "../workbook-state/types";

export function Preview({ node, result }: { node: Node; result: Result }) {
  switch (result.kind) {
    case "table":
      return (
        <>
          <div className="node-fill">
            <Grid url={result.url} />
          </div>
          {result.isSample && (
            <div className="node-note muted row" role="note">
              <Icon icon="info-sign" size={12} />
              Only the first rows of the result. Save it as a dataset to sort, filter and chart all of them.
            </div>
          )}
        </>
      );
    case "files":
      return (
        <div className="node-sheet">
          <FileList transaction={{ id: result.transaction }} />
        </div>
      );
    case "object":
      return <ReturnedObject job={result.job} />;
    case "nothing":
      return <Notice>It returned nothing.</Notice>;
    default:
      return <NoResult node={node} result={result} />;
  }
}

function ReturnedObject({ job }: { job: Job }) {
  const { text } = useJobDetail(job.id, job.status).data ?? job;
  return (
    <div className="node-sheet">
      <span className="muted">It returned an object, which a child can take as an Object input.</span>
      <pre className="mono">{text}</pre>
    </div>
  );
}

export function NoResult({ node, result }: { node: Node; result: Result }) {
  const session = useSession();
  const { name, text, detail } = useStatus(node.id);
  const canRun = useWorkbook((state) => !state.info?.cannot_run);
  const absence = useWorkbook((state) => absenceOf(state.states[node.id]));
  if (name === "queued" || name === "running") {
    return (
      <Notice>
        <Spinner size={20} />
        {text}
      </Notice>
    );
  }
  if (traitsOf(node).isImport) return <Notice>{detail ?? "This dataset has no data yet."}</Notice>;
  if (result.kind === "hidden") {
    return (
      <Notice>
        <Icon icon="lock" />
        {node.saved ? absence.detail : "This result was made from a dataset or shared code that you can't view."}
      </Notice>
    );
  }
  return (
    <Notice>
      {name === "stopped" || name === "failed" ? [text, detail].filter(Boolean).join(": ") : "No result yet."}
      {canRun && (
        <Button size="small" icon="play" text="Run to see it" onClick={() => session.run("nodes", [node.id])} />
      )}
    </Notice>
  );
}
