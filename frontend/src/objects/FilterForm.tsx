import { Button, InputGroup } from "@blueprintjs/core";
import { useState } from "react";

import type { Column, Filter } from "../table/api";
import { OPERATORS, takesValue } from "../table/columns";
import { Choose } from "./inputs";

export function FilterForm({ columns, onAdd }: { columns: Column[]; onAdd: (filter: Filter) => void }) {
  const [filter, setFilter] = useState<Filter>({ column: 0, op: "eq", value: "" });
  return (
    <form
      className="objects-filter row"
      onSubmit={(event) => {
        event.preventDefault();
        onAdd(filter);
      }}
    >
      <Choose
        label="Property"
        options={Object.fromEntries(columns.map(({ name }, at) => [at, name]))}
        value={String(filter.column)}
        onChange={(column) => setFilter({ ...filter, column: Number(column) })}
      />
      <Choose label="Operator" options={OPERATORS} value={filter.op} onChange={(op) => setFilter({ ...filter, op })} />
      {takesValue(filter.op) && (
        <InputGroup
          aria-label="Value"
          value={filter.value}
          onValueChange={(value) => setFilter({ ...filter, value })}
        />
      )}
      <Button type="submit" intent="primary" text="Add filter" />
    </form>
  );
}
