import { Button, Spinner, Tag } from "@blueprintjs/core";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useMemo, useState } from "react";

import { countOf, formatCount } from "../ui/time";
import { type Column, countQuery, type Filter, type RowView, type Shape, type SortKey } from "./api";
import { CellDialog } from "./CellDialog";
import { Cells } from "./Cells";
import { ColumnPanel } from "./ColumnPanel";
import { cycleSort, describeFilter, naturalWidth } from "./columns";
import type { Cell } from "./geometry";
import { Notice, Waiting } from "./Notice";
import { openingQuery } from "./useCells";

/** This hook keeps the sort and filters of a table with these columns. */
type ViewHook = (columns: Column[]) => [RowView, (view: RowView) => void];

const useOwnView: ViewHook = () => useState<RowView>({ sort: [], filters: [] });

/** Shows the table at `url`, filling its parent. Sort and filters outlive a change of `url` that keeps the columns. */
export function Grid({ url, useView = useOwnView }: { url: string; useView?: ViewHook }) {
  const { data, error, refetch, isPlaceholderData } = useQuery({
    ...openingQuery(url),
    placeholderData: keepPreviousData,
  });
  if (!data) return <Waiting error={error} retry={refetch} />;
  if (!data.shape.columns.length) return <Notice>There is no table here.</Notice>;
  return <Table key={JSON.stringify(data.shape.columns)} {...data} outdated={isPlaceholderData} useView={useView} />;
}

interface TableProps {
  shape: Shape & { url: string };
  sample?: (string | null)[][];
  outdated: boolean;
  useView: ViewHook;
}

function Table({ shape: { url, columns, row_count }, sample, outdated, useView }: TableProps) {
  const [{ sort, filters }, setView] = useView(columns);
  const setSort = (sort: SortKey[]) => setView({ sort, filters });
  const setFilters = (filters: Filter[]) => setView({ sort, filters });
  const [resized, setResized] = useState<Record<number, number>>({});
  const [inspected, setInspected] = useState<number>();
  const [opened, setOpened] = useState<Cell>();
  const view = { url, sort, filters };

  const natural = useMemo(
    () => columns.map((column, at) => naturalWidth(column, sample?.flatMap((row) => row.slice(at, at + 1)) ?? [])),
    [columns, sample],
  );
  const widths = useMemo(() => natural.map((width, at) => resized[at] ?? width), [natural, resized]);
  const matches = useQuery({ ...countQuery(url, filters), enabled: filters.length > 0 });
  const total = filters.length ? matches.data?.total : row_count;

  return (
    <div className="table" inert={outdated}>
      <div className="table-main">
        <Cells
          view={view}
          columns={columns}
          widths={widths}
          total={total ?? 0}
          inspected={inspected}
          onSort={(column, add) => setSort(cycleSort(sort, column, add))}
          onResize={(column, width) => setResized((others) => ({ ...others, [column]: width }))}
          onInspect={(column) => setInspected(column === inspected ? undefined : column)}
          onOpen={setOpened}
        >
          {total === undefined && <Waiting error={matches.error} retry={matches.refetch} />}
          {total === 0 && <Notice>{filters.length ? "No rows pass the filters." : "This table has no rows."}</Notice>}
        </Cells>
        {inspected !== undefined && (
          <ColumnPanel
            key={inspected}
            view={view}
            index={inspected}
            column={columns[inspected]!}
            onFilter={(filter) => setFilters([...filters, filter])}
            onClose={() => setInspected(undefined)}
          />
        )}
      </div>
      <div className="table-status row">
        <span className="muted" role="status">
          {filters.length > 0 && total !== undefined && `${formatCount(total)} of `}
          {countOf(row_count, "row")} · {countOf(columns.length, "column")}
        </span>
        {matches.isFetching && <Spinner size={12} />}
        {filters.map((filter, at) => (
          <Tag key={at} minimal intent="primary" icon="filter" onRemove={() => setFilters(filters.toSpliced(at, 1))}>
            {describeFilter(filter, columns)}
          </Tag>
        ))}
        {sort.map((key, at) => (
          <Tag
            key={key.column}
            minimal
            icon={key.descending ? "arrow-down" : "arrow-up"}
            onRemove={() => setSort(sort.toSpliced(at, 1))}
          >
            {columns[key.column]?.name}
          </Tag>
        ))}
        <span className="grow" />
        <Button
          size="small"
          variant="minimal"
          icon="filter-list"
          text="Filter and statistics"
          active={inspected !== undefined}
          onClick={() => setInspected(inspected === undefined ? 0 : undefined)}
        />
      </div>
      {opened && (
        <CellDialog view={view} cell={opened} column={columns[opened.column]!} onClose={() => setOpened(undefined)} />
      )}
    </div>
  );
}
