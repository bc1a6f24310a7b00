import { useState } from "react";

import { SyncDialog } from "../connections/SyncDialog";
import { KINDS } from "../resources/kinds";
import { ResourcePicker } from "../resources/picker/ResourcePicker";
import { fetchResource, type Resource, useResource } from "../resources/useResource";
import { GuardedButton } from "../ui/GuardedButton";
import { showError } from "../ui/toast";
import { UploadDialog } from "../upload/UploadDialog";
import { leaveDialog } from "./Choices";

interface Props {
  workbook: string;
  multiple?: boolean;
  onPick: (datasets: Resource[]) => unknown;
  onClose?: () => void;
}

/** Picks datasets, or uploads or syncs new ones, starting in the workbook's folder. */
export function DatasetPicker({ workbook, multiple, onPick, onClose = leaveDialog }: Props) {
  const folder = useResource(workbook).data?.ancestors.at(-1)?.id;
  const [uploadTo, setUploadTo] = useState<string>();
  const [syncTo, setSyncTo] = useState<string>();
  const pickNew = (id: string) => fetchResource(id).then((dataset) => onPick([dataset]), showError);

  if (uploadTo) return <UploadDialog folderId={uploadTo} onClose={onClose} onDone={pickNew} />;
  if (syncTo) return <SyncDialog folderId={syncTo} onClose={onClose} onCreated={pickNew} />;
  return (
    <ResourcePicker
      title={multiple ? "Import Dataset" : "Choose dataset"}
      confirmText={multiple ? "Import" : "Choose"}
      kinds={["dataset"]}
      startIn={folder}
      multiple={multiple}
      onClose={onClose}
      onPick={(datasets) => {
        onClose();
        onPick(datasets);
      }}
      footer={(open) => (
        <span className="row">
          <GuardedButton
            icon="upload"
            text="Upload a file…"
            whyNot={!(open ?? folder) && "Open a folder to upload into."}
            onClick={() => setUploadTo(open ?? folder)}
          />
          <GuardedButton
            icon={KINDS.connection.icon}
            text="Sync from a connection…"
            whyNot={!(open ?? folder) && "Open a folder to sync into."}
            onClick={() => setSyncTo(open ?? folder)}
          />
        </span>
      )}
    />
  );
}
