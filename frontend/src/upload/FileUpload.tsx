import {
  Button,
  Callout,
  Checkbox,
  DialogFooter,
  InputGroup,
  NonIdealState,
  ProgressBar,
  Radio,
  RadioGroup,
  Spinner,
} from "@blueprintjs/core";
import { GuardedButton } from "../ui/GuardedButton";
import { Refusal } from "../ui/Refusal";
import { Question } from "./Question";
import { ReadingOptions } from "./ReadingOptions";
import { SampleTable } from "./SampleTable";
import { type Destination, type Mode, type Upload, useUpload } from "./useUpload";

interface Props {
  file: File;
  place?: string;
  destination: Destination;
  firstMode: Mode;
  onDone: (datasetId: string) => void;
  onSkip?: () => void;
  onCancel: () => void;
}

const ACTIONS = { replace: "Replace", append: "Append" };
const count = (number: number, noun: string) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const megabytes = (bytes: number) => (bytes / 2 ** 20).toLocaleString("en", { maximumFractionDigits: 1 });

export function FileUpload({ file, place, destination, firstMode, onDone, onSkip, onCancel }: Props) {
  const upload = useUpload(file, destination, firstMode, onDone);
  const { table, existing } = upload;
  const save = () => !upload.cannotSave && !upload.isSaving && upload.save();
  return (
    <>
      <fieldset className="upload-body" disabled={upload.isSaving}>
        <div className="row upload-heading">
          <strong className="ellipsis">{file.name}</strong>
          <span className="muted grow">{place}</span>
          <Checkbox
            label="Store as raw files"
            checked={upload.raw}
            disabled={upload.isNoTable}
            onChange={(event) => upload.setRaw(event.target.checked)}
          />
          {!destination.dataset && (
            <label className="row">
              Dataset name
              <InputGroup
                autoFocus
                value={upload.name}
                intent={upload.isUndecided ? "warning" : "none"}
                onValueChange={upload.rename}
                onKeyDown={(event) => event.key === "Enter" && save()}
              />
            </label>
          )}
        </div>
        {existing && (
          <Callout compact icon={null} intent={upload.isUndecided ? "warning" : "none"} className="upload-mode">
            {!destination.dataset && <span>A dataset named {existing.name} is already here. Change the name, or:</span>}
            <RadioGroup
              inline
              selectedValue={upload.mode}
              onChange={(event) => upload.setMode(event.currentTarget.value as Mode)}
            >
              <Radio value="replace" label="Replace its data" />
              <Radio value="append" label="Append to its data" />
            </RadioGroup>
          </Callout>
        )}
        {!upload.raw && upload.transfer.id && <ReadingOptions fileName={file.name} answers={upload.answers} />}
        <Refusal error={upload.error} />
        <Stage file={file} upload={upload} />
      </fieldset>
      <DialogFooter
        actions={
          <>
            <Button text="Cancel" disabled={upload.isSaving} onClick={onCancel} />
            {onSkip && <Button text="Skip this file" disabled={upload.isSaving} onClick={onSkip} />}
            <GuardedButton
              intent="primary"
              text={upload.mode ? ACTIONS[upload.mode] : "Create dataset"}
              whyNot={upload.cannotSave}
              loading={upload.isSaving}
              onClick={save}
            />
          </>
        }
      >
        {table && !upload.raw && (
          <span className="row muted">
            {count(table.row_count, "row")}, {count(table.columns.length, "column")}
            {upload.isReading && <Spinner size={14} />}
          </span>
        )}
      </DialogFooter>
    </>
  );
}

function Stage({ file, upload }: { file: File; upload: Upload }) {
  const { transfer, question, table, answers, isReading } = upload;
  if (transfer.error) return null;
  if (!transfer.id) {
    return (
      <NonIdealState description={`Uploading: ${megabytes(transfer.sent)} of ${megabytes(file.size)} MB`}>
        <ProgressBar
          aria-label="Upload progress"
          intent="primary"
          stripes={false}
          value={transfer.sent / (file.size || 1)}
        />
      </NonIdealState>
    );
  }
  if (upload.raw) {
    const why = upload.isNoTable ? "This is not a table format, so the" : "The";
    return <NonIdealState icon="document" description={`${why} file is stored as it is, with no columns.`} />;
  }
  if (question) return <Question question={question} answers={answers} />;
  if (table)
    return <SampleTable table={table} answers={answers} isReading={isReading} isAppend={upload.mode === "append"} />;
  return isReading && <NonIdealState icon={<Spinner size={24} />} description="Reading every row…" />;
}
