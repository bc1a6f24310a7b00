import { dropTarget } from "../../resources/changes/dragging";
import { fetchResource } from "../../resources/useResource";
import { showError } from "../../ui/toast";
import { useSession, useWorkbook } from "../../workbook-state/context";
import { importDatasets } from "../commands/actions";

/** Returns handlers that upload dropped files to the output folder and import them. */
export function useFileDrop() {
  const session = useSession();
  const folder = useWorkbook(({ info }) => (info?.cannot_edit ? null : info?.output_folder));
  if (!folder) return;
  const onUploaded = (id: string) => fetchResource(id).then((dataset) => importDatasets(session, [dataset]), showError);
  return dropTarget({ id: folder, name: "the output folder" }, { filesOnly: true, onUploaded });
}
