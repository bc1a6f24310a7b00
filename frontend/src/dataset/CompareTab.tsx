import { Button, HTMLSelect } from "@blueprintjs/core";
import { useSearchParams } from "react-router";

import { DataDiff } from "../diff/DataDiff";
import { type Dataset, extent, MASTER, type TabProps, useHistory } from "../resources/useDataset";
import { Notice, Waiting } from "../table/Notice";
import { GuardedButton } from "../ui/GuardedButton";
import { fullTime } from "../ui/time";

type Side = ReturnType<typeof useSide>;

/** Returns the transaction that the address names for one side, or else the branch's current or previous one. */
function useSide(dataset: Dataset, name: "before" | "after", usualBranch: string, earlierOn?: string) {
  const [search] = useSearchParams();
  const branch = search.get(`${name}_branch`) ?? usualBranch;
  const history = useHistory(dataset.id, branch);
  const entries = history.data?.pages.flatMap((page) => page.entries) ?? [];
  const usual = entries.filter((entry) => !entry.rolled_back)[branch === earlierOn ? 1 : 0];
  return { name, branch, history, entries, id: search.get(name) || (usual?.id ?? null) };
}

/** The tab opens on what the last write changed, or, on another branch, on how that differs from master. */
export function CompareTab({ dataset, branch }: TabProps) {
  const [search, setSearch] = useSearchParams();
  const after = useSide(dataset, "after", branch);
  const hasMaster = dataset.branches.some(({ name }) => name === MASTER);
  const before = useSide(dataset, "before", hasMaster ? MASTER : branch, after.branch);
  const set = (values: Record<string, string>) => setSearch({ ...Object.fromEntries(search), ...values });
  const loading = [before, after].find((side) => !side.history.data)?.history;
  const swapped = { before: after.id ?? "", after: before.id ?? "" };

  return (
    <div className="dataset-compare">
      <header className="row">
        <SidePicker label="Before" dataset={dataset} side={before} set={set} />
        <GuardedButton
          variant="minimal"
          icon="swap-horizontal"
          aria-label="Swap sides"
          whyNot={(!before.id || !after.id) && "Choose a version on each side."}
          onClick={() => set({ ...swapped, before_branch: after.branch, after_branch: before.branch })}
        />
        <SidePicker label="After" dataset={dataset} side={after} set={set} />
      </header>
      {loading ? (
        <Waiting error={loading.error} retry={loading.refetch} />
      ) : before.id ? (
        <DataDiff before={before.id} after={after.id} />
      ) : (
        <Notice>There is no earlier transaction on {before.branch} to compare with.</Notice>
      )}
    </div>
  );
}

interface PickerProps {
  label: string;
  dataset: Dataset;
  side: Side;
  set: (values: Record<string, string>) => void;
}

function SidePicker({ label, dataset, side: { name, branch, history, entries, id }, set }: PickerProps) {
  const options = entries.map((entry) => ({
    value: entry.id,
    label: [
      fullTime(entry.created_at),
      extent(entry),
      entry.is_head && "current",
      entry.rolled_back && "rolled back",
      entry.expired_at && "expired",
    ]
      .filter(Boolean)
      .join(" · "),
  }));
  if (!entries.some((entry) => entry.id === id)) {
    options.unshift({ value: id ?? "", label: id ? "An older transaction" : "None" });
  }
  return (
    <>
      <span className="muted">{label}</span>
      <HTMLSelect
        aria-label={`${label}: branch`}
        options={[...new Set([...dataset.branches.map((line) => line.name), branch])]}
        value={branch}
        onChange={(event) => set({ [`${name}_branch`]: event.target.value, [name]: "" })}
      />
      <HTMLSelect
        aria-label={`${label}: transaction`}
        options={options}
        value={id ?? ""}
        onChange={(event) => set({ [name]: event.target.value })}
      />
      {history.hasNextPage && <Button variant="minimal" text="List older" onClick={() => history.fetchNextPage()} />}
    </>
  );
}
