import { Button, ButtonGroup, Menu, MenuItem, Tag } from "@blueprintjs/core";
import { useMutation, useQuery } from "@tanstack/react-query";
import { Link } from "react-router";

import { api, data, type Schemas } from "../api/client";
import { live } from "../api/liveQuery";
import { refetch } from "../api/refetch";
import { isActive, isUnbuilt, jobUrl, useOutOfDate } from "../builds/builds";
import { Status } from "../builds/Status";
import { NEEDS_CONNECTION, useTransfer } from "../connections/api";
import { askingFirst } from "../jobs/discarding";
import { type Dataset, datasetKey } from "../resources/useDataset";
import { SchedulesDialog } from "../schedules/ScheduleManager";
import { openDialog } from "../ui/dialogs";
import { GuardedButton } from "../ui/GuardedButton";
import { Popover } from "../ui/Popover";
import { showToast } from "../ui/toast";

const MAX_STEPS = 20;

const REBUILD = { text: "Rebuild from all rows", request: { full: true } };
/** Each kind of dataset has a usual way to be built, and another that also redoes what is up to date. */
const WAYS = {
  made: {
    icon: "build",
    text: "Build",
    title: "Build it, and what is out of date above it",
    idle: "There was nothing to build.",
    redo: REBUILD,
  },
  sync: {
    icon: "refresh",
    text: "Sync now",
    title: "Ask the source now",
    idle: "There was nothing to build.",
    redo: REBUILD,
  },
  export: {
    icon: "export",
    text: "Send now",
    title: "Bring its dataset up to date, and send it if it has changed",
    idle: "The destination has the latest version already.",
    redo: { text: "Send again, though nothing changed", request: { force: true, strategy: "selected" } },
  },
} as const;

interface Props {
  dataset: Dataset;
  branch: string;
}

/** Shows on a dataset's page whether it is out of date, its latest job, and the ways to build it. */
export function DatasetBuild({ dataset, branch }: Props) {
  const { id, name, role } = dataset;
  const ways = WAYS[dataset.transfer ?? "made"];
  const transfer = useTransfer(dataset, branch);
  const state = useQuery({
    queryKey: [...datasetKey(id), "build", branch],
    queryFn: live(() => api.GET("/api/datasets/{id}/build", { params: { path: { id }, query: { branch } } })),
  }).data;
  const fallbacks = state?.fallbacks ?? [];
  const building = useMutation({
    mutationFn(request: Partial<Schemas["BuildRequest"]>) {
      const body = { datasets: [id], branch, fallbacks, ...request };
      return askingFirst((agreed) => data(api.POST("/api/builds", { params: { query: { agreed } }, body })));
    },
    async onSuccess(started) {
      if (started?.jobs.every((job) => job.status === "skipped")) showToast({ message: ways.idle });
      await refetch(datasetKey(id));
    },
  });
  if (!state?.buildable) return null;
  const { job } = state;
  const isBuilding = !!job && isActive(job);
  const whyNot =
    (transfer && !transfer.connection?.may_use && NEEDS_CONNECTION) ||
    ((isBuilding || building.isPending) && "It is being built.");
  const more = (
    <Menu>
      <MenuItem icon="reset" text={ways.redo.text} onClick={() => building.mutate(ways.redo.request)} />
    </Menu>
  );

  return (
    <>
      <OutOfDate id={id} branch={branch} fallbacks={fallbacks} />
      {job && !dataset.transfer && (isBuilding || isUnbuilt(job)) && (
        <Link to={jobUrl(job.build, job.id)} role="status">
          <Status status={job.status} text={isBuilding ? job.label : `Last job ${job.status}`} />
        </Link>
      )}
      {role !== "viewer" && (
        <ButtonGroup variant="minimal">
          <GuardedButton
            icon={ways.icon}
            text={ways.text}
            title={ways.title}
            whyNot={whyNot}
            onClick={() => building.mutate({})}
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
        title="Manage Schedules"
        onClick={() => openDialog(<SchedulesDialog scope={{ datasets: { [id]: name }, branch, fallbacks }} />)}
      />
    </>
  );
}

function OutOfDate(props: { id: string; branch: string; fallbacks: string[] }) {
  const { id, ...body } = props;
  const trail = useOutOfDate(id, body);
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
