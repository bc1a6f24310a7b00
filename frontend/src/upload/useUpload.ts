import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { api, ApiError, data, type Schemas } from "../api/client";
import { answering, type Options } from "./answers";
import { sendFile } from "./transfer";

export type Mode = "replace" | "append";
export interface NamedDataset {
  id: string;
  name: string;
}
export interface Destination {
  folderId?: string;
  dataset?: NamedDataset;
  branch?: string;
}

export const datasetNameFor = (file: { name: string }) =>
  file.name
    .replace(/\.(gz|zip)$/i, "")
    .replace(/\.\w{1,8}$/, "")
    .trim() || file.name;

function useTransfer(file: File) {
  const [state, setState] = useState<{ sent: number; id?: string; error?: unknown }>({ sent: 0 });
  useEffect(() => {
    const controller = new AbortController();
    const leave = () => controller.abort();
    addEventListener("pagehide", leave);
    sendFile(file, controller.signal, (sent) => setState({ sent })).then(
      (id) => setState({ sent: file.size, id }),
      (error: unknown) => controller.signal.aborted || setState({ sent: 0, error }),
    );
    return () => {
      removeEventListener("pagehide", leave);
      leave();
    };
  }, [file]);
  return state;
}

/** Takes one file into a dataset: it is transferred, previewed under the user's choices, and committed. */
export function useUpload(file: File, destination: Destination, firstMode: Mode, onDone: (datasetId: string) => void) {
  const transfer = useTransfer(file);
  const [name, setName] = useState(datasetNameFor(file));
  const [options, setOptions] = useState<Options>({});
  const [wantsRaw, setRaw] = useState(false);
  // A new dataset has no mode, until its name turns out to be taken and the user picks one.
  const [mode, setMode] = useState<Mode | undefined>(destination.dataset && firstMode);
  const [clash, setClash] = useState<NamedDataset>();
  const existing = destination.dataset ?? clash;
  const append = mode === "append";
  const params = { path: { upload_id: transfer.id ?? "" } };
  const reading = {
    options,
    dataset_id: mode && existing?.id,
    branch: destination.branch,
    append,
  };

  const preview = useQuery({
    queryKey: ["upload", transfer.id, reading],
    queryFn: ({ signal }) => data(api.POST("/api/uploads/{upload_id}/preview", { params, body: reading, signal })),
    enabled: !!transfer.id && !wantsRaw,
    placeholderData: keepPreviousData,
    staleTime: Infinity,
    gcTime: 0,
  });
  const isNoTable = !!preview.data && !preview.data.table && !preview.data.question;
  const raw = wantsRaw || isNoTable;

  // A refused type leaves the last table on screen, where the choice can be taken back.
  const [lastTable, setLastTable] = useState<Schemas["UploadSample"]>();
  if (preview.data?.table && preview.data.table !== lastTable) setLastTable(preview.data.table);

  const commit = useMutation({
    meta: { showsItsOwnError: true },
    mutationFn: () => {
      const body = { ...reading, folder_id: destination.folderId, name: name.trim(), raw };
      return data(api.POST("/api/uploads/{upload_id}/commit", { params, body }));
    },
    onSuccess: (made) => onDone(made.dataset_id),
    onError(error) {
      const id = error instanceof ApiError && error.body.dataset_id;
      if (typeof id === "string") setClash({ id, name: name.trim() });
    },
  });

  const isRead = raw || (!!preview.data?.table && !preview.isFetching);
  const isUndecided = !!clash && !mode;
  return {
    transfer,
    name,
    answers: answering(options, setOptions, () => setLastTable(undefined)),
    mode,
    existing,
    raw,
    isNoTable,
    isUndecided,
    isReading: !raw && preview.isFetching,
    isSaving: commit.isPending,
    question: raw || preview.isFetching ? undefined : preview.data?.question,
    table: preview.data?.question ? undefined : lastTable,
    error: transfer.error ?? (isUndecided ? null : commit.error) ?? (raw ? null : preview.error),
    cannotSave:
      (!transfer.id && "The file has not arrived yet.") ||
      (!isRead && (preview.isFetching ? "The file is still being read." : "Choose how to read the file first.")) ||
      (isUndecided && "The name is taken. Choose another, or whether to replace or append.") ||
      (!name.trim() && "Enter a name."),
    save: () => commit.mutate(),
    setRaw(value: boolean) {
      commit.reset();
      setRaw(value);
    },
    setMode(value: Mode) {
      commit.reset();
      // An append takes the dataset's types.
      if (value === "append") setOptions({ ...options, types: {} });
      setMode(value);
    },
    rename(value: string) {
      commit.reset();
      setName(value);
      setClash(undefined);
      setMode(undefined);
    },
  };
}

export type Upload = ReturnType<typeof useUpload>;
