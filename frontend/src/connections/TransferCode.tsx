import { CodeEditor } from "../code/CodeEditor";
import { MASTER } from "../resources/useDataset";
import { Notice } from "../table/Notice";
import { useTransfer } from "./api";
import { describeMode, sourceOf } from "./syncs";
import { describeSending } from "./TransferList";

/** Stands in for the code of a sync or an export, which has none unless it reads a query. */
export function TransferCode({ id, isExport }: { id: string; isExport: boolean }) {
  const { sync, export: sending } = useTransfer({ id, transfer: isExport ? "export" : "sync" }, MASTER) ?? {};
  if (sync?.query) return <CodeEditor value={sync.query} language="sql" label="Query of the sync" readOnly />;
  return (
    <Notice>
      {sync && `No code makes it. It is synced from ${sourceOf(sync)}. Mode: ${describeMode(sync)}.`}
      {sending &&
        `It has no code. It sends its input to ${sending.table || sending.file}. Mode: ${describeSending(sending)}.`}
    </Notice>
  );
}
