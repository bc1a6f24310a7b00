import { isNumber } from "../table/columns";
import { countOf, formatCount } from "../ui/time";
import type { Diff, Kind } from "./api";

function Value({ text }: { text: string | null | undefined }) {
  if (text) return <span title={text}>{text}</span>;
  return <i className="muted">{text === "" ? "empty" : "null"}</i>;
}

interface Props {
  diff: Pick<Diff, Kind | "columns" | "sample_columns" | "key">;
  kind: Kind;
  /** The rows are called this, if not by their kind. */
  word?: string;
}

/** Shows some of the rows of one kind. A changed cell shows both of its values. */
export function Samples({ diff, kind, word = kind }: Props) {
  const { count, samples } = diff[kind];
  const columns = diff.sample_columns
    .map((at, cell) => ({ ...diff.columns[at]!, cell }))
    .map((column) => ({ ...column, type: kind === "removed" ? column.before_type : column.after_type }))
    .flatMap(({ type, ...column }) =>
      type === null ? [] : [{ ...column, type, className: isNumber({ ...column, type }) ? "number" : "" }],
    );
  // In a wide table, what changed would otherwise be out of sight.
  const leads = ({ cell, changes }: (typeof columns)[number]) => Number(cell < diff.key.length || changes > 0);
  if (kind === "changed") columns.sort((a, b) => leads(b) - leads(a));
  const hasCopies = samples.some((row) => row.copies > 1);
  const shown = samples.reduce((sum, row) => sum + row.copies, 0);
  return (
    <>
      <div className="diff-samples" tabIndex={0}>
        <table className={kind} aria-label={`Rows ${word}`}>
          <thead>
            <tr>
              {hasCopies && <th className="number muted">Copies</th>}
              {columns.map(({ name, type, cell, className }) => (
                <th key={cell} className={className}>
                  <span title={name}>{name}</span>
                  <span className="muted mono">{cell < diff.key.length ? `${type} · key` : type}</span>
                </th>
              ))}
            </tr>
          </thead>
          <tbody className="mono">
            {samples.map((row, at) => (
              <tr key={at}>
                {hasCopies && <td className="number muted">× {formatCount(row.copies)}</td>}
                {columns.map(({ cell, className }) => (
                  <td key={cell} className={className}>
                    {row.changed.includes(cell) ? (
                      <>
                        <del>
                          <Value text={row.before?.[cell]} />
                        </del>
                        <ins>
                          <Value text={row.after?.[cell]} />
                        </ins>
                      </>
                    ) : (
                      <Value text={(row.after ?? row.before)?.[cell]} />
                    )}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {(shown < count || diff.sample_columns.length < diff.columns.length) && (
        <p className="muted">
          Showing {formatCount(shown)} of {countOf(count, `${word} row`)}
          {diff.sample_columns.length < diff.columns.length &&
            `, in ${columns.length} of ${formatCount(diff.columns.length)} columns`}
          . The counts cover everything.
        </p>
      )}
    </>
  );
}
