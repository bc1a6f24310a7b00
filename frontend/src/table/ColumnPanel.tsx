import { Button, HTMLSelect, InputGroup } from "@blueprintjs/core";
import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { useState } from "react";

import { errorMessage } from "../ui/toast";
import { type Column, countQuery, type Filter, statsQuery, type View } from "./api";
import { OPERATORS, takesValue } from "./columns";
import { ColumnStats } from "./ColumnStats";
import { Waiting } from "./Notice";

interface Props {
  view: View;
  index: number;
  column: Column;
  onFilter: (filter: Filter) => void;
  onClose: () => void;
}

export function ColumnPanel({ view, index, column, onFilter, onClose }: Props) {
  const client = useQueryClient();
  const stats = useQuery(statsQuery(view.url, index, view.filters));
  const [op, setOp] = useState<Filter["op"]>(/^(string|array|map|struct)/.test(column.type) ? "contains" : "eq");
  const [value, setValue] = useState("");
  // A filter is tried before it is applied, so that a mistyped value leaves the table as it is.
  const add = useMutation({
    mutationFn: (filter: Filter) => client.fetchQuery(countQuery(view.url, [...view.filters, filter])),
    onSuccess(_page, filter) {
      onFilter(filter);
      setValue("");
    },
    meta: { showsItsOwnError: true },
  });

  return (
    <aside
      className="table-panel"
      aria-label={`Column ${column.name}`}
      onKeyDown={(event) => {
        if (event.key !== "Escape") return;
        event.stopPropagation();
        event.currentTarget.parentElement?.querySelector<HTMLElement>("[role=grid]")?.focus();
        onClose();
      }}
    >
      <header className="row">
        <b className="ellipsis">{column.name}</b>
        <span className="table-type ellipsis grow" title={column.type}>
          {column.type}
        </span>
        <Button size="small" variant="minimal" icon="cross" aria-label="Close" onClick={onClose} />
      </header>
      <form
        className="row"
        onSubmit={(event) => {
          event.preventDefault();
          if (!add.isPending) add.mutate({ column: index, op, value: takesValue(op) ? value : "" });
        }}
      >
        <HTMLSelect
          aria-label="Condition"
          value={op}
          options={Object.entries(OPERATORS).map(([value, label]) => ({ value, label }))}
          onChange={(event) => setOp(event.target.value as Filter["op"])}
        />
        <InputGroup
          className="grow"
          aria-label="Filter value"
          placeholder={/^(date|timestamp)/.test(column.type) ? "YYYY-MM-DD" : "Value"}
          autoFocus
          disabled={!takesValue(op)}
          value={value}
          onValueChange={setValue}
        />
        <Button type="submit" icon="filter" aria-label="Add filter" title="Add filter" loading={add.isPending} />
      </form>
      {add.error && (
        <div role="alert" className="table-error">
          {errorMessage(add.error)}
        </div>
      )}
      {stats.data ? (
        <ColumnStats
          stats={stats.data}
          onPick={({ value, digest }) => add.mutate({ column: index, op: "eq", value, digest })}
        />
      ) : (
        <Waiting error={stats.error} retry={stats.refetch} />
      )}
    </aside>
  );
}
