import { type Contents, differences, linesOf } from "./packages";

export function PackageTable({ contents }: { contents: Contents }) {
  const rows = linesOf(contents).map(({ name, group, requested, resolved }) => [name, group, requested, resolved]);
  return <Table label="Packages" columns={["Requested", "Resolved"]} rows={rows} />;
}

export function Comparison({ sides, titles }: { sides: [Contents, Contents]; titles: string[] }) {
  const rows = differences(...sides).map(({ name, group, one, other }) => [name, group, one ?? "–", other ?? "–"]);
  if (!rows.length) return <p className="muted">Both sessions had the same packages and settings.</p>;
  return <Table label="Differences" columns={titles} rows={rows} />;
}

const Table = ({ label, columns, rows }: { label: string; columns: string[]; rows: string[][] }) => (
  <div className="environment-table" tabIndex={0}>
    <table aria-label={label}>
      <thead>
        <tr>
          {["Name", "Kind", ...columns].map((title) => (
            <th key={title}>{title}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((cells) => (
          <tr key={cells.join()}>
            {cells.map((cell, index) => (
              <td key={index}>{cell}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  </div>
);
