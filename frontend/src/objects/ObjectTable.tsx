import { Checkbox, Icon } from "@blueprintjs/core";
import type { KeyboardEvent } from "react";

import type { SortKey } from "../table/api";
import { isNumber } from "../table/columns";
import type { Found, ObjectType } from "./api";
import { Value } from "./inputs";

const CELL_LENGTH = 200;

interface Props {
  type: ObjectType;
  objects: Found[];
  sort: SortKey[];
  selected: Found[];
  opened: string | null;
  onSort: (column: number, add: boolean) => void;
  onSelect: (objects: Found[]) => void;
  onOpen: (key: string) => void;
}

export function ObjectTable({ type, objects, sort, selected, opened, onSort, onSelect, onOpen }: Props) {
  const keys = new Set(selected.map(({ key }) => key));
  const count = objects.filter(({ key }) => keys.has(key)).length;
  const numeric = type.properties.map(({ column, type }) => isNumber({ name: column, type }));

  function select(some: Found[], on: boolean) {
    const others = selected.filter((object) => !some.some(({ key }) => key === object.key));
    onSelect(on ? [...others, ...some] : others);
  }

  function onKey(event: KeyboardEvent<HTMLElement>, object: Found) {
    const row = event.currentTarget;
    const move = (to: Element | null) => (to as HTMLElement | null)?.focus();
    const act = {
      Enter: () => onOpen(object.key),
      " ": () => select([object], !keys.has(object.key)),
      ArrowDown: () => move(row.nextElementSibling),
      ArrowUp: () => move(row.previousElementSibling),
    }[event.key];
    if (!act || event.target !== row) return;
    event.preventDefault();
    act();
  }

  return (
    <table className="objects-table" aria-label={type.name}>
      <thead>
        <tr>
          <th>
            <Checkbox
              aria-label="Select this page"
              checked={count > 0 && count === objects.length}
              indeterminate={count > 0 && count < objects.length}
              onChange={() => select(objects, count < objects.length)}
            />
          </th>
          {type.properties.map(({ column, label, type }, at) => {
            const order = sort.find((key) => key.column === at);
            return (
              <th
                key={column}
                data-number={numeric[at]}
                aria-sort={order && (order.descending ? "descending" : "ascending")}
              >
                <button title={`${column}: ${type}`} onClick={(event) => onSort(at, event.shiftKey)}>
                  {label} {order && <Icon icon={order.descending ? "arrow-down" : "arrow-up"} size={12} />}
                </button>
              </th>
            );
          })}
        </tr>
      </thead>
      <tbody>
        {objects.map((object, index) => (
          <tr
            key={object.key}
            tabIndex={index ? -1 : 0}
            aria-current={object.key === opened}
            onClick={() => onOpen(object.key)}
            onKeyDown={(event) => onKey(event, object)}
          >
            <td onClick={(event) => event.stopPropagation()}>
              <Checkbox
                tabIndex={-1}
                aria-label={`Select ${object.key}`}
                checked={keys.has(object.key)}
                onChange={({ target }) => select([object], target.checked)}
              />
            </td>
            {type.properties.map(({ column }, at) => (
              <td
                key={column}
                data-number={numeric[at]}
                data-title={column === type.title}
                data-edited={object.edited.includes(column)}
              >
                <Value text={object.values[column]?.slice(0, CELL_LENGTH)} />
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
