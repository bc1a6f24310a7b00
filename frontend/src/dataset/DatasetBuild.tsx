import { Button, ButtonGroup, Menu, MenuItem, Tag } from "@blueprintjs/core";
import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { Link } from "react-router";

import { api, data } from "../api/client";
import { live } from "../api/liveQuery";
import { refetch } from "../api/refetch";
import { isActive, isUnbuilt, jobUrl } from "../builds/builds";
import { Status } from "../builds/Status";
import { askingFirst } from "../jobs/discarding";
import { type Dataset, datasetKey } from "../resources/useDataset";
import { SchedulesDialog } from "../schedules/ScheduleManager";
import { openDialog } from "../ui/dialogs";
import { GuardedButton } from "../ui/GuardedButton";
import { Popover } from "../ui/Popover";
import { showToast } from "../ui/toast";

const MAX_STEPS = 20;

interface Props {
  dataset: Dataset;
  branch: string;
}

/** Shows on a dataset's page whether it is out of date, its latest job, and the ways to build it. */
export function DatasetBuild({ dataset: { id, name, role }, branch }: Props) {
  const state = useQuery({
    queryKey: [...datasetKey(id), "build", branch],
    queryFn: live(() => api.GET("/api/datasets/{id}/build", { params: { path: { id }, query: { branch } } })),
  }).data;
  const fallbacks = state?.fallbacks ?? [];
  const building = useMutation({
    mutationFn(full: boolean) {
      const body = { datasets: [id], branch, fallbacks, full };
      return askingFirst((agreed) => data(api.POST("/api/builds", { params: { query: { agreed } }, body })));
    },
    async onSuccess(started) {
      if (started?.jobs.every((job) => job.status === "skipped")) showToast({ message: "There was nothing to build." });
      await refetch(datasetKey(id));
    },
  });
  if (!state?.buildable) return null;
  const { job } = state;
  const isBuilding = !!job && isActive(job);
  const whyNot = (isBuilding || building.isPending) && "It is being built.";
  const more = (
    <Menu>
      <MenuItem icon="reset" text="Rebuild from all rows" onClick={() => building.mutate(true)} />
    </Menu>
  );

  return (
    <>
      <OutOfDate id={id} branch={branch} fallbacks={fallbacks} />
      {job && (isBuilding || isUnbuilt(job)) && (
        <Link to={jobUrl(job.build, job.id)} role="status">
          <Status status={job.status} text={isBuilding ? job.label : `Last job ${job.status}`} />
        </Link>
      )}
      {role !== "viewer" && (
        <ButtonGroup variant="minimal">
          <GuardedButton
            icon="build"
            text="Build"
            title="Build it, and what is out of date above it"
            whyNot={whyNot}
            onClick={() => building.mutate(false)}
          />
          <Popover animation="minimal" arrow={false} placement="bottom-end" content={more} disabled={!!whyNot}>
            <GuardedButton icon="caret-down" title="More ways to update it" whyNot={whyNot} />
          </Popover>
        </ButtonGroup>
      )}
      <Button
        variant="minimal"
        icon="calendar"
        text="Manage Schedules"
        onClick={() => openDialog(<SchedulesDialog scope={{ datasets: { [id]: name }, branch, fallbacks }} />)}
      />
    </>
  );
}

function OutOfDate(props: { id: string; branch: string; fallbacks: string[] }) {
  const { id, ...body } = props;
  const trail = useQuery({
    queryKey: ["out of date", id, body],
    queryFn: live(() => api.POST("/api/lineage/datasets/{id}/reasons", { params: { path: { id } }, body })),
    placeholderData: keepPreviousData,
  }).data;
  if (!trail?.length) return null;
  const why = (
    <div className="build-causes">
      {trail.slice(0, MAX_STEPS).map((step) => (
        <div key={step.id}>
          <Link to={`/datasets/${step.id}?${new URLSearchParams({ branch: body.branch })}`}>{step.name}</Link>
          <ul>
            {step.reasons.map(({ message }, at) => (
              <li key={at}>{message}</li>
            ))}
          </ul>
        </div>
      ))}
      {trail.length > MAX_STEPS && <span className="muted">Data Lineage shows the rest.</span>}
    </div>
  );
  return (
    <Popover content={why} placement="bottom" animation="minimal">
      <Tag minimal interactive intent="warning" icon="outdated" role="button">
        Out of date
      </Tag>
    </Popover>
  );
}
