import { Button, Icon } from "@blueprintjs/core";
import { useRef } from "react";

import type { Column, SortKey } from "./api";
import { isNumber } from "./columns";
import { clamp } from "./geometry";

interface Props {
  index: number;
  column: Column;
  place: { left: number; width: number };
  sort?: SortKey;
  marked: boolean;
  onSort: (add: boolean) => void;
  onResize: (width: number) => void;
  onInspect: () => void;
}

export function HeaderCell({ index, column, place, sort, marked, onSort, onResize, onInspect }: Props) {
  const leftEdge = useRef(0);
  return (
    <div
      role="columnheader"
      aria-colindex={index + 2}
      aria-label={`${column.name} ${column.type}`}
      aria-sort={sort && (sort.descending ? "descending" : "ascending")}
      className={`table-column ${isNumber(column) ? "number" : ""}`}
      style={place}
    >
      <div
        className="table-column-title"
        title={`${column.name}: ${column.type}\nClick to sort (S); with Shift, to add a key`}
        onClick={(event) => onSort(event.shiftKey)}
      >
        <div className="row">
          <b className="ellipsis">{column.name}</b>
          {sort && <Icon icon={sort.descending ? "arrow-down" : "arrow-up"} size={11} />}
        </div>
        <div className="table-type ellipsis">{column.type}</div>
      </div>
      <Button
        size="small"
        variant="minimal"
        tabIndex={-1}
        icon={<Icon icon="filter-list" size={12} />}
        intent={marked ? "primary" : "none"}
        className={marked ? "marked" : ""}
        aria-label={`Filter and statistics of ${column.name}`}
        title="Filter and statistics (F)"
        onClick={onInspect}
      />
      <div
        className="table-resizer"
        onPointerDown={(event) => {
          event.currentTarget.setPointerCapture(event.pointerId);
          leftEdge.current = event.clientX - place.width;
        }}
        onPointerMove={(event) => {
          const held = event.currentTarget.hasPointerCapture(event.pointerId);
          if (held) onResize(clamp(event.clientX - leftEdge.current, 56, 2000));
        }}
      />
    </div>
  );
}
