import { HTMLSelect, Icon } from "@blueprintjs/core";
import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useEffect, useEffectEvent, useState } from "react";
import { Link } from "react-router";

import { api, type Schemas } from "../../api/client";
import { live } from "../../api/liveQuery";
import { Waiting } from "../../table/Notice";
import { countOf } from "../../ui/time";
import { LINEAGE } from "../state/explorer";
import "./columns.css";

type Trace = Schemas["ColumnTrace"];
type Traced = Schemas["TracedColumn"];

interface Props {
  dataset: string;
  branch: string;
  fallbacks: string[];
  /** This gets the traced columns by dataset id, or null when none is picked. */
  onTrace: (trace: Record<string, string[]> | null) => void;
}

const GAPS: Record<NonNullable<Traced["gaps"]>[number], string> = {
  untraceable: "Its sources are not all known: it went through pandas, an RDD or other code that can't be traced.",
  hidden: "It is fed by a dataset that you can't view.",
  other_branch: "It was read on another branch, and is traced no further.",
  gone: "It is not in that dataset's current data, and is traced no further.",
};
const NAMED_COLUMNS = 8;

function byDataset(columns: Traced[]): Map<string, Traced[]> {
  const groups = new Map<string, Traced[]>();
  for (const column of columns) {
    if (!groups.get(column.dataset)?.push(column)) groups.set(column.dataset, [column]);
  }
  return groups;
}

const highlighted = ({ upstream, downstream }: Trace) =>
  Object.fromEntries(
    [...byDataset([...upstream, ...downstream])].map(([id, columns]) => [id, columns.map(({ column }) => column)]),
  );

export const ColumnsPanel = (props: Props) => <Panel key={props.dataset} {...props} />;

function Panel({ dataset, branch, fallbacks, onTrace }: Props) {
  const on = { branch, fallbacks };
  const names = useQuery({
    queryKey: [LINEAGE, "columns", dataset, on],
    queryFn: live(() =>
      api.GET("/api/lineage/datasets/{id}/columns", { params: { path: { id: dataset }, query: on } }),
    ),
  });
  const [picked, pick] = useState<string>();
  const column = names.data?.find((name) => name === picked);
  const trace = useQuery({
    queryKey: [LINEAGE, "columns", dataset, on, column],
    queryFn: live(() => api.GET("/api/lineage/columns", { params: { query: { ...on, dataset, column: column! } } })),
    enabled: column !== undefined,
  });
  const shown = trace.error ? undefined : trace.data;
  const report = useEffectEvent(onTrace);
  useEffect(() => {
    if (!shown) return;
    report(highlighted(shown));
    return () => report(null);
  }, [shown]);

  if (!names.data) return <Waiting error={names.error} retry={names.refetch} />;
  if (names.data.length === 0) return <p className="column-trace muted">It has no columns on {branch}.</p>;
  return (
    <div className="column-trace">
      <HTMLSelect
        aria-label="Column to trace"
        value={column === undefined ? -1 : names.data.indexOf(column)}
        options={[{ value: -1, label: "Pick a column" }, ...names.data.map((label, value) => ({ value, label }))]}
        onChange={(event) => pick(names.data[Number(event.target.value)])}
      />
      {column === undefined && <p className="muted">See which columns feed it and which it feeds, across workbooks.</p>}
      {column !== undefined &&
        (shown ? <Sides trace={shown} /> : <Waiting error={trace.error} retry={trace.refetch} />)}
    </div>
  );
}

function Sides({ trace }: { trace: Trace }) {
  const [own, ...upstream] = trace.upstream;
  return (
    <div className="column-trace-sides">
      <section aria-label="Fed by">
        <h4>Fed by</h4>
        <Gaps column={own!} />
        <Columns trace={trace} columns={upstream} />
        {upstream.length === 0 && !own!.gaps?.length && (
          <p className="muted">
            {trace.has_no_source ? "No column: its node makes it without reading one." : "It was uploaded."}
          </p>
        )}
      </section>
      <section aria-label="Feeds">
        <h4>Feeds</h4>
        <Columns trace={trace} columns={trace.downstream} />
        {trace.may_feed.map(({ dataset, columns }) => (
          <Unknown key={dataset}>
            Whether it feeds <Link to={`/datasets/${dataset}`}>{trace.names[dataset]}</Link> is unknown for{" "}
            {columns.length > NAMED_COLUMNS ? countOf(columns.length, "column") : columns.join(", ")}.
          </Unknown>
        ))}
        {trace.downstream.length + trace.may_feed.length === 0 && (
          <p className="muted">No column was found that uses it.</p>
        )}
      </section>
    </div>
  );
}

const Columns = ({ trace, columns }: { trace: Trace; columns: Traced[] }) =>
  [...byDataset(columns)].map(([dataset, its]) => (
    <div key={dataset}>
      <Link to={`/datasets/${dataset}`}>{trace.names[dataset]}</Link>
      <ul>
        {its.map((column) => (
          <li key={column.column}>
            <span className="mono">{column.column}</span>
            {column.distance > 1 && <span className="muted"> · {column.distance} steps away</span>}
            <Gaps column={column} />
          </li>
        ))}
      </ul>
    </div>
  ));

const Gaps = ({ column }: { column: Traced }) => column.gaps?.map((gap) => <Unknown key={gap} children={GAPS[gap]} />);

const Unknown = ({ children }: { children: ReactNode }) => (
  <p className="column-trace-unknown" role="note">
    <Icon icon="help" size={12} intent="warning" />
    <span>{children}</span>
  </p>
);
