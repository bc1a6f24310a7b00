import { keepPreviousData, useQuery } from "@tanstack/react-query";

import { useSession, useWorkbook } from "../workbook-state/context";
import { columnsQuery, resultVersion } from "./tables";

/** Returns the columns of the last results of these nodes, by node. */
export function useColumns(ids: string[]) {
  const session = useSession();
  useWorkbook((state) => ids.map((id) => resultVersion(state, id)).join());
  return useQuery({ ...columnsQuery(session, ids), enabled: ids.length > 0, placeholderData: keepPreviousData }).data;
}

export function ColumnList({ columns }: { columns: { name: string; type: string }[] }) {
  return (
    <ul className="node-columns mono" aria-label="Columns">
      {columns.map(({ name, type }, at) => (
        <li key={at} className="row" title={`${name}: ${type}`}>
          <span className="ellipsis">{name}</span>
          <span className="muted grow ellipsis">{type}</span>
        </li>
      ))}
    </ul>
  );
}
