import { Fragment } from "react";

import { formatShare } from "../ui/numbers";
import { countOf, formatCount } from "../ui/time";
import type { Stats } from "./api";

interface Props {
  stats: Stats;
  onPick: (frequent: Stats["top"][number]) => void;
}

export function ColumnStats({ stats, onPick }: Props) {
  const ofWhich = stats.not_finite ? " of the rest" : "";
  const facts = {
    Rows: formatCount(stats.rows),
    Null: stats.nulls ? `${formatCount(stats.nulls)} (${formatShare(stats.nulls, stats.rows)})` : "0",
    Distinct: formatCount(stats.distinct),
    Min: stats.min,
    Max: stats.max,
    "NaN or infinite": stats.not_finite ? formatCount(stats.not_finite) : null,
    [`Mean${ofWhich}`]: stats.mean_text,
    [`Std. deviation${ofWhich}`]: stats.deviation_text,
  };
  return (
    <>
      {stats.histogram && <Histogram {...stats.histogram} />}
      <dl className="table-facts">
        {Object.entries(facts)
          .filter(([, value]) => typeof value === "string")
          .map(([name, value]) => (
            <Fragment key={name}>
              <dt className="muted">{name}</dt>
              <dd className="mono ellipsis" title={value!}>
                {value || '""'}
              </dd>
            </Fragment>
          ))}
      </dl>
      {stats.top.length > 0 && (
        <div className="table-top" role="group" aria-label="Most frequent values">
          <span className="muted">Most frequent</span>
          {stats.top.map(({ value, count: n }, at) => (
            <button
              key={at}
              className="row mono"
              title="Show only these rows"
              style={{ backgroundSize: `${(100 * n) / stats.top[0]!.count}% 100%` }}
              onClick={() => onPick(stats.top[at]!)}
            >
              <span className="grow ellipsis">{value || '""'}</span> <span className="muted">{formatCount(n)}</span>
            </button>
          ))}
        </div>
      )}
    </>
  );
}

function Histogram({ edges, counts }: NonNullable<Stats["histogram"]>) {
  const highest = Math.max(...counts);
  return (
    <div>
      <div className="table-histogram" role="img" aria-label={`Histogram from ${edges[0]} to ${edges.at(-1)}`}>
        {counts.map((n, at) => (
          <div key={at} title={`${edges[at]} to under ${edges[at + 1]}: ${countOf(n, "row")}`}>
            <div style={{ height: n ? `max(1px, ${(100 * n) / highest}%)` : 0 }} />
          </div>
        ))}
      </div>
      <div className="row table-type">
        <span className="grow ellipsis">{edges[0]}</span>
        <span className="ellipsis">{edges.at(-1)}</span>
      </div>
    </div>
  );
}
