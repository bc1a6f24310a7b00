import { Button, HTMLTable } from "@blueprintjs/core";
import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";

import { api, data } from "../api/client";
import { TransactionVersions } from "../jobs/Versions";
import { tableUrl, type TabProps, type Transaction } from "../resources/useDataset";
import { shapeQuery } from "../table/api";
import { Waiting } from "../table/Notice";
import { countOf, formatCount, formatSize, fullTime } from "../ui/time";

const SHOWN_AT_FIRST = 100;

export function DetailsTab({ dataset, head }: TabProps) {
  return (
    <div className="dataset-sheet">
      <dl className="dataset-facts">
        {head.row_count !== null && <Fact name="Rows">{formatCount(head.row_count)}</Fact>}
        <Fact name="Size">{formatSize(head.size)}</Fact>
        <Fact name="Written">
          {fullTime(head.created_at)} {head.author && `by ${head.author}`}
        </Fact>
        {head.job_id && !dataset.transfer && (
          <Fact name="Made with">
            <TransactionVersions id={head.id} />
          </Fact>
        )}
        <Fact name="Transaction">
          <span className="mono">{head.id}</span>
        </Fact>
        <Fact name="Content hash">
          <span className="mono">{head.content_hash}</span>
        </Fact>
      </dl>
      {Boolean(head.column_count) && <Schema transaction={head} />}
      {head.file_count > 0 && <FileList transaction={head} />}
    </div>
  );
}

const Fact = ({ name, children }: { name: string; children: ReactNode }) => (
  <>
    <dt className="muted">{name}</dt>
    <dd>{children}</dd>
  </>
);

function Schema({ transaction }: { transaction: Transaction }) {
  const shape = useQuery(shapeQuery(tableUrl(transaction)));
  if (!shape.data) return <Waiting error={shape.error} retry={shape.refetch} />;
  return (
    <Listing noun="column" headers={["#", "Name", "Type"]} items={shape.data.columns}>
      {(column, at) => (
        <>
          <td className="muted">{at + 1}</td>
          <td>{column.name}</td>
          <td className="mono">{column.type}</td>
        </>
      )}
    </Listing>
  );
}

type Listed = Pick<Transaction, "id"> & Partial<Pick<Transaction, "file_count">>;

export function FileList({ transaction: { id, file_count } }: { transaction: Listed }) {
  const files = useQuery({
    // A compaction changes a transaction's files, and so their number.
    queryKey: ["transaction", id, "files", file_count],
    queryFn: () => data(api.GET("/api/transactions/{id}/files", { params: { path: { id } } })),
  });
  if (!files.data) return <Waiting error={files.error} retry={files.refetch} />;
  const hasRows = files.data.some((file) => file.row_count !== null);
  return (
    <Listing noun="file" headers={["Name", ...(hasRows ? ["Rows"] : []), "Size", "SHA-256"]} items={files.data}>
      {(file, at) => (
        <>
          <td>
            <a href={`/api/transactions/${id}/files/${at}`} download>
              {file.name}
            </a>
          </td>
          {hasRows && <td>{file.row_count !== null && formatCount(file.row_count)}</td>}
          <td>{formatSize(file.size)}</td>
          <td className="mono muted">{file.sha256}</td>
        </>
      )}
    </Listing>
  );
}

interface ListingProps<T> {
  noun: string;
  headers: string[];
  items: T[];
  children: (item: T, at: number) => ReactNode;
}

function Listing<T>({ noun, headers, items, children: cells }: ListingProps<T>) {
  const [limit, setLimit] = useState(SHOWN_AT_FIRST);
  return (
    <section>
      <h3>{countOf(items.length, noun)}</h3>
      <HTMLTable compact>
        <thead>
          <tr>
            {headers.map((header) => (
              <th key={header}>{header}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {items.slice(0, limit).map((item, at) => (
            <tr key={at}>{cells(item, at)}</tr>
          ))}
        </tbody>
      </HTMLTable>
      {items.length > limit && <Button variant="minimal" text="Show all" onClick={() => setLimit(Infinity)} />}
    </section>
  );
}
