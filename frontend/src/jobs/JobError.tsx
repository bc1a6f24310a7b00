import { Button, Icon } from "@blueprintjs/core";

import { copyText } from "../ui/copyAndDownload";
import { type Job, useJobDetail } from "./job";
import "./jobs.css";

/** `id` is a node's, or "global:python". */
export interface Place {
  id: string;
  line: number;
}

/** Shows why a job failed, or nothing if it did not. With `onGo`, the failing line is a button. */
export function JobError({ job, onGo }: { job: Job; onGo?: (place: Place) => void }) {
  const detail = useJobDetail(job.id, job.status).data;
  const failure = detail?.failure ?? job.failure;
  if (!failure) return null;
  const { message, line, source_line, traceback, details, in_global_code } = failure;
  const step = detail?.steps.find(({ key }) => key === failure.step);
  const where = in_global_code ? "Global code" : failure.step === job.key ? job.name : step?.name;
  const id = in_global_code ? step && `global:${step.language}` : failure.step;
  const hasSeveralFrames = (traceback?.trimEnd().split("\n").length ?? 0) > 2;

  return (
    <div className="job-error" role="alert">
      <div className="job-error-message">
        <Icon icon="error" size={14} intent="danger" />
        <span className="grow">{message}</span>
        <Button
          size="small"
          variant="minimal"
          icon="duplicate"
          title="Copy the error"
          onClick={() => copyText([message, traceback, details].filter(Boolean).join("\n\n"))}
        />
      </div>
      {id && where && (line || id !== job.key) && (
        <button className="job-error-line" disabled={!onGo} onClick={() => onGo?.({ id, line: line ?? 1 })}>
          <span>{line ? `${where}, line ${line}` : `In ${where}`}</span>
          {source_line && <code className="mono">{source_line}</code>}
        </button>
      )}
      {hasSeveralFrames && <Folded title="Traceback" text={traceback!} />}
      {details && <Folded title="Full stack" text={details} />}
    </div>
  );
}

const Folded = ({ title, text }: { title: string; text: string }) => (
  <details>
    <summary className="muted">{title}</summary>
    <pre className="mono">{text}</pre>
  </details>
);
