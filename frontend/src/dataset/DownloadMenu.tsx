import { AnchorButton, Button, Menu, MenuDivider, MenuItem } from "@blueprintjs/core";
import { useMutation, useQuery } from "@tanstack/react-query";

import { api, data } from "../api/client";
import { tableUrl, type Transaction } from "../resources/useDataset";
import { type Column, countQuery, type RowView, shapeQuery } from "../table/api";
import { Popover } from "../ui/Popover";
import { formatCount } from "../ui/time";
import { useRowView } from "./useRowView";

const NO_COLUMNS: Column[] = [];

export function DownloadMenu({ name, transaction }: { name: string; transaction: Transaction }) {
  const { id } = transaction;
  // The server can refuse to write a table for Excel, and a plain link could not show why.
  const excel = useMutation({
    mutationFn: (view?: RowView) =>
      data(
        api.GET("/api/transactions/{id}/download", {
          params: { path: { id }, query: { format: "xlsx", view: view && JSON.stringify(view) } },
          parseAs: "blob",
        }),
      ),
    onSuccess: (file) => save(file, `${name}.xlsx`),
    gcTime: 0,
  });
  const look = { variant: "minimal", icon: "download", text: "Download" } as const;
  if (!transaction.column_count) {
    return transaction.file_count === 1 && <AnchorButton {...look} href={`/api/transactions/${id}/files/0`} download />;
  }
  const menu = <Choices transaction={transaction} onExcel={excel.mutate} />;
  return (
    <Popover content={menu} placement="bottom-end" arrow={false} animation="minimal">
      <Button {...look} endIcon="caret-down" loading={excel.isPending} />
    </Popover>
  );
}

function Choices({ transaction, onExcel }: { transaction: Transaction; onExcel: (view?: RowView) => void }) {
  const url = tableUrl(transaction);
  const [view] = useRowView(useQuery(shapeQuery(url)).data?.columns ?? NO_COLUMNS);
  const isFiltered = view.filters.length > 0;
  const matches = useQuery({ ...countQuery(url, view.filters), enabled: isFiltered });
  const count = isFiltered ? matches.data?.total : transaction.row_count;
  const how = [isFiltered && "filtered", view.sort.length > 0 && "sorted"].filter(Boolean).join(" and ");

  function formats(title: string, view?: RowView) {
    function link(format: string) {
      const query = new URLSearchParams({ format, ...(view && { view: JSON.stringify(view) }) });
      return { href: `/api/transactions/${transaction.id}/download?${query}`, download: true };
    }
    return (
      <Menu aria-label={title}>
        <MenuDivider title={title} />
        <MenuItem text="CSV for spreadsheets" label="formulas stay text" {...link("spreadsheet_csv")} />
        <MenuItem text="Exact CSV" label="for programs" {...link("csv")} />
        <MenuItem text="Parquet" label="keeps types" {...link("parquet")} />
        <MenuItem text="Excel" onClick={() => onExcel(view)} />
      </Menu>
    );
  }

  return (
    <>
      {how && !matches.error && formats(`These rows, ${how}${count == null ? "" : ` (${formatCount(count)})`}`, view)}
      {formats(`All rows (${formatCount(transaction.row_count ?? 0)})`)}
    </>
  );
}

function save(file: Blob, name: string) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: name });
  link.click();
  URL.revokeObjectURL(link.href);
}
