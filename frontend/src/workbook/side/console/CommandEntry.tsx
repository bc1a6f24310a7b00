import { Button, Spinner } from "@blueprintjs/core";
import { EditorView } from "@codemirror/view";
import { memo, useState } from "react";

import { CodeEditor } from "../../../code/CodeEditor";
import { goToLine } from "../../../editor/requests";
import { OfferPackage } from "../../../environments/OfferPackage";
import { useJobDetail } from "../../../jobs/job";
import { JobError, type Place } from "../../../jobs/JobError";
import { JobLog } from "../../../jobs/JobLog";
import { JobPlots } from "../../../jobs/JobPlots";
import { describeProgress } from "../../../jobs/progress";
import { useJobLog } from "../../../jobs/useJobLog";
import { countOf, formatDuration } from "../../../ui/time";
import { useSession, useWorkbook } from "../../../workbook-state/context";
import { isActive, type Job } from "../../../workbook-state/types";
import { Elapsed } from "../Elapsed";
import { addToGraph, type Command, type ConsoleLanguage } from "./commands";
import { ResultTable } from "./ResultTable";

const LAST_LINES = 15;
const LINE_LENGTH = 2000;

interface Props {
  command: Command;
  language: ConsoleLanguage;
  onEdit: (text: string) => void;
}

export const CommandEntry = memo(function CommandEntry({ command: { text, job }, language, onEdit }: Props) {
  const session = useSession();
  const canEdit = useWorkbook((state) => !state.info?.cannot_edit);
  const small = { variant: "minimal", size: "small" } as const;

  const go = (place: Place) => (place.id === job.key ? onEdit(text) : goToLine(place));

  return (
    <article className="command" data-status={job.status}>
      <header>
        <span className="console-prompt">›</span>
        <div className="grow">
          <CodeEditor value={text} language={language} label="Command" readOnly extensions={EditorView.lineWrapping} />
        </div>
        {job.started_at && job.finished_at && (
          <span className="muted elapsed">
            {formatDuration(Date.parse(job.finished_at) - Date.parse(job.started_at))}
          </span>
        )}
        <span className="command-actions">
          <Button {...small} icon="edit" title="Edit and run again" onClick={() => onEdit(text)} />
          {canEdit && job.status === "succeeded" && (
            <Button
              {...small}
              icon="plus"
              text="Add to graph"
              onClick={({ detail }) => detail < 2 && addToGraph(session, job.id)}
            />
          )}
        </span>
      </header>
      {job.started_at && job.readable && <Printed job={job} />}
      {isActive(job) && <Progress job={job} />}
      {job.status === "canceled" ? (
        <p className="muted">Interrupted.</p>
      ) : (
        job.failure && <JobError job={job} onGo={go} />
      )}
      <OfferPackage job={job} />
      {!job.readable && <p className="muted">Its output came from a dataset that you can no longer view.</p>}
      {job.plots.length > 0 && <JobPlots job={job} />}
      {job.has_preview && <ResultTable job={job} />}
      {job.text && <Value job={job} />}
    </article>
  );
});

function Progress({ job }: { job: Job }) {
  return (
    <p className="row muted">
      <Spinner size={12} tagName="span" />
      {job.canceling ? "Interrupting" : job.label}
      {job.tasks_total > 0 && ` · ${describeProgress(job)}`}
      <Elapsed since={job.started_at ?? job.created_at} />
    </p>
  );
}

function Printed({ job }: { job: Job }) {
  const lines = useJobLog(job)?.log.lines ?? [];
  const [showsAll, setShowsAll] = useState(false);
  if (!lines.length) return null;
  if (showsAll)
    return (
      <div className="command-log">
        <JobLog job={job} />
      </div>
    );
  const last = lines.slice(-LAST_LINES);
  const isCut = lines.length > last.length || last.some((line) => line.length > LINE_LENGTH);
  return (
    <div className="command-output">
      {isCut && (
        <Button
          variant="minimal"
          size="small"
          icon="more"
          text={`Show all of the ${countOf(lines.length, "line")}`}
          onClick={() => setShowsAll(true)}
        />
      )}
      <pre aria-label="Printed">{last.map((line) => line.slice(0, LINE_LENGTH)).join("\n")}</pre>
    </div>
  );
}

/** The list of commands has only the start of a long value. */
function Value({ job }: { job: Job }) {
  return <pre aria-label="Value">{useJobDetail(job.id, job.status).data?.text ?? job.text}</pre>;
}
