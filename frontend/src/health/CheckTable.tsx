import { Tag } from "@blueprintjs/core";
import type { ReactNode } from "react";
import { Link, useSearchParams } from "react-router";

import { MASTER } from "../resources/useDataset";
import "../ui/list.css";
import { fullTime, relativeTime } from "../ui/time";
import { type Check, healthUrl } from "./api";
import { CheckDetails } from "./CheckDetails";
import { StatusLabel } from "./status";

/** Keeps one value in the address. */
export function useParameter(name: string) {
  const [search, setSearch] = useSearchParams();
  function set(value: string) {
    const changed = new URLSearchParams(location.search);
    if (value) changed.set(name, value);
    else changed.delete(name);
    setSearch(changed, { replace: true });
  }
  return [search.get(name) ?? "", set] as const;
}

interface Props {
  checks: Check[];
  withDataset?: boolean;
  /** The children go below the rows. */
  children?: ReactNode;
}

/** Lists checks, and shows the chosen one beside them. */
export function CheckTable({ checks, withDataset, children }: Props) {
  const [chosenId, choose] = useParameter("check");
  const chosen = checks.find((check) => String(check.id) === chosenId);
  return (
    <div className="health-split">
      <div className="health-list">
        {checks.length > 0 && (
          <table className="list-table" aria-label="Checks">
            <thead>
              <tr>
                <th className="health-narrow">Status</th>
                {withDataset && <th>Dataset</th>}
                <th>Check</th>
                {!chosen && <th className="health-message">Result</th>}
                {!chosen && <th className="health-narrow">Checked</th>}
              </tr>
            </thead>
            <tbody>
              {checks.map((check) => (
                <tr key={check.id} aria-selected={check === chosen} onClick={() => choose(String(check.id))}>
                  <td>
                    <StatusLabel status={check.status} />
                  </td>
                  {withDataset && (
                    <td title={check.dataset_path}>
                      <Link to={healthUrl(check)} onClick={(event) => event.stopPropagation()}>
                        {check.dataset_name}
                      </Link>
                      {check.branch !== MASTER && <span className="muted"> on {check.branch}</span>}
                    </td>
                  )}
                  <td>
                    <div className="row">
                      <button className="ellipsis">{check.title}</button>
                      {check.blocking && <Tag minimal intent="primary" children="Blocking" />}
                      {check.critical && <Tag minimal intent="danger" children="Critical" />}
                    </div>
                  </td>
                  {!chosen && (
                    <td className="muted" title={check.latest?.message}>
                      {check.latest?.message}
                    </td>
                  )}
                  {!chosen && (
                    <td className="muted" title={check.latest ? fullTime(check.latest.at) : undefined}>
                      {check.latest && relativeTime(check.latest.at)}
                    </td>
                  )}
                </tr>
              ))}
            </tbody>
          </table>
        )}
        {children}
      </div>
      {chosen && <CheckDetails key={chosen.id} check={chosen} onClose={() => choose("")} />}
    </div>
  );
}
