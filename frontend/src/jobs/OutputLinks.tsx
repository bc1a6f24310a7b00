import { Link } from "react-router";

import { useResource } from "../resources/useResource";
import type { Job } from "./job";
import "./jobs.css";

/** Links to each dataset that the job writes, and that the user may view. */
export const OutputLinks = ({ job: { outputs, branch } }: { job: Pick<Job, "outputs" | "branch"> }) => (
  <span className="job-outputs">
    {outputs.map(({ dataset }) => (
      <OutputLink key={dataset} id={dataset} branch={branch} />
    ))}
  </span>
);

function OutputLink({ id, branch }: { id: string; branch: string }) {
  const name = useResource(id).data?.name;
  return name && <Link to={`/datasets/${id}?${new URLSearchParams({ branch })}`}>{name}</Link>;
}
