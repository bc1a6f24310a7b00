import { Button, Dialog, DialogBody, Icon } from "@blueprintjs/core";
import { type DragEvent, useRef, useState } from "react";
import { FileUpload } from "./FileUpload";
import "./upload.css";
import type { Destination } from "./useUpload";

interface Props extends Destination {
  files?: File[];
  onClose: () => void;
  /** The dialog calls this for each file that is saved, and closes after the last one. */
  onDone?: (datasetId: string) => void;
}

/** With `folderId`, each file becomes a new dataset. With `dataset`, files replace it or are appended to it. */
export function UploadDialog({ files: given, onClose, onDone, ...destination }: Props) {
  const [files, setFiles] = useState(given ?? []);
  const [at, setAt] = useState(0);
  const [hasSaved, setHasSaved] = useState(false);
  const [isOver, setOver] = useState(false);
  const chooser = useRef<HTMLInputElement>(null);
  const file = files[at];
  const isLast = at + 1 >= files.length;

  const next = () => (isLast ? onClose() : setAt(at + 1));
  function drag(event: DragEvent, over: boolean) {
    event.preventDefault();
    // React events cross the portal, and the page behind may take dropped files too.
    event.stopPropagation();
    setOver(over);
  }

  return (
    <Dialog
      isOpen
      icon="upload"
      className={file ? "upload-dialog has-file" : "upload-dialog"}
      title={destination.dataset ? `Upload to ${destination.dataset.name}` : "Upload files"}
      canOutsideClickClose={!file}
      onClose={onClose}
    >
      <div
        className="upload-content"
        onDragOver={(event) => drag(event, true)}
        onDragLeave={(event) => drag(event, false)}
        onDrop={(event) => {
          drag(event, false);
          setFiles([...files, ...event.dataTransfer.files]);
        }}
      >
        {file ? (
          <FileUpload
            key={at}
            file={file}
            place={files.length > 1 ? `File ${at + 1} of ${files.length}` : undefined}
            destination={destination}
            firstMode={hasSaved ? "append" : "replace"}
            onCancel={onClose}
            onSkip={isLast ? undefined : next}
            onDone={(datasetId) => {
              setHasSaved(true);
              next();
              onDone?.(datasetId);
            }}
          />
        ) : (
          <DialogBody>
            <div className={isOver ? "upload-drop is-over" : "upload-drop"}>
              <Icon icon="cloud-upload" size={32} className="muted" />
              <strong>Drop files here</strong>
              <Button autoFocus text="Choose files…" onClick={() => chooser.current?.click()} />
              <span className="muted">CSV, TSV, Excel, JSON or Parquet, zipped or not. Others are stored raw.</span>
              <input
                ref={chooser}
                type="file"
                multiple
                hidden
                aria-label="Files to upload"
                onChange={(event) => setFiles([...(event.target.files ?? [])])}
              />
            </div>
          </DialogBody>
        )}
      </div>
    </Dialog>
  );
}
