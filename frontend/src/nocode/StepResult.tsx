import { Button, Icon, Spinner } from "@blueprintjs/core";
import { useQuery } from "@tanstack/react-query";

import { live } from "../api/liveQuery";
import { getJob } from "../jobs/job";
import { JobError } from "../jobs/JobError";
import { STEP_KINDS, upTo } from "../nodes/steps/stepList";
import { outline } from "../nodes/steps/wording";
import { Preview } from "../results/Preview";
import { Results } from "../results/Results";
import { Notice, Waiting } from "../table/Notice";
import { useSession, useWorkbook } from "../workbook-state/context";
import { isActive, type Job, type Node } from "../workbook-state/types";
import { closePreview, inputsVersion, previewStep, type StepPreview, useStepPreview } from "./previews";
import { useStepList } from "./useStepList";

/** Shows a no-code node's result, or in front of that the preview of one step. */
export function StepResult({ node }: { node: Node }) {
  const preview = useStepPreview(node);
  const { stepList } = useStepList(node.id);
  const inputs = useWorkbook((state) => inputsVersion(state, node.id));
  const shown = preview && upTo(stepList, preview.step);
  if (!preview || !shown?.steps.length) return <Results node={node} />;
  return (
    <PreviewPane
      node={node}
      preview={preview}
      title={`After step ${shown.steps.length}: ${STEP_KINDS[shown.steps.at(-1)!.kind].label}`}
      isOld={outline(shown) !== outline(preview.stepList) || inputs !== preview.inputs}
    />
  );
}

function PreviewPane({
  node,
  preview,
  title,
  isOld,
}: {
  node: Node;
  preview: StepPreview;
  title: string;
  isOld: boolean;
}) {
  const session = useSession();
  const { data: job, ...query } = useQuery<Job>({
    queryKey: ["step preview", preview.job.id],
    queryFn: live(() => getJob(preview.job.id)),
    initialData: preview.job,
    enabled: ({ state }) => isActive(state.data),
  });
  const again = () => previewStep(session, node.id, preview.step);
  return (
    <section className="node-pane" aria-label="Step preview" aria-busy={isActive(job)}>
      <header className="steps-preview-bar row">
        <Icon icon="eye-open" size={14} />
        <b className="ellipsis">{title}</b>
        <span className="grow ellipsis muted">{isOld && "The steps or their inputs have changed since."}</span>
        <Button
          size="small"
          variant="minimal"
          intent={isOld ? "primary" : "none"}
          icon="refresh"
          text="Preview again"
          onClick={again}
        />
        <Button
          size="small"
          variant="minimal"
          icon="cross"
          title="Close the preview"
          onClick={() => closePreview(session, node.id)}
        />
      </header>
      <div className="node-result" data-old={isOld}>
        {query.error ? (
          <Waiting error={query.error} retry={query.refetch} />
        ) : job.has_preview ? (
          <Preview node={node} result={{ kind: "table", url: `/api/jobs/${job.id}/table`, isSample: false }} />
        ) : job.failure ? (
          <div className="node-failure alone">
            <JobError job={job} />
          </div>
        ) : (
          <Notice>
            {isActive(job) && <Spinner size={20} />}
            {job.label}
          </Notice>
        )}
        {job.truncated && (
          <div className="node-note muted">Only the first rows. The node's own result is unchanged.</div>
        )}
      </div>
    </section>
  );
}
