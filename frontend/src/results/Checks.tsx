import { HealthTab } from "../health/HealthTab";
import { useDataset } from "../resources/useDataset";
import { Waiting } from "../table/Notice";
import { useSession } from "../workbook-state/context";

/** Shows the health checks of a node's dataset on the workbook's branch. */
export function Checks({ id }: { id: string }) {
  const { branch } = useSession();
  const { data: dataset, error, refetch } = useDataset(id, branch);
  return dataset ? <HealthTab dataset={dataset} branch={branch} /> : <Waiting error={error} retry={refetch} />;
}
