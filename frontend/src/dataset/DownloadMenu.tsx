import { AnchorButton, Button, Menu, MenuItem } from "@blueprintjs/core";
import { useMutation } from "@tanstack/react-query";

import { api, data } from "../api/client";
import { Popover } from "../ui/Popover";
import type { Transaction } from "./useDataset";

export function DownloadMenu({ name, transaction }: { name: string; transaction: Transaction }) {
  const { id } = transaction;
  // Excel can refuse a table, and a plain link could not show why.
  const excel = useMutation({
    mutationFn: () =>
      data(
        api.GET("/api/transactions/{id}/download", {
          params: { path: { id }, query: { format: "xlsx" } },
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
  const link = (format: string) => ({ href: `/api/transactions/${id}/download?format=${format}`, download: true });
  const menu = (
    <Menu>
      <MenuItem text="CSV for spreadsheets" label="formulas stay text" {...link("spreadsheet_csv")} />
      <MenuItem text="Exact CSV" label="for programs" {...link("csv")} />
      <MenuItem text="Parquet" label="keeps types" {...link("parquet")} />
      <MenuItem text="Excel" onClick={() => excel.mutate()} />
    </Menu>
  );
  return (
    <Popover content={menu} placement="bottom-end" arrow={false} animation="minimal">
      <Button {...look} endIcon="caret-down" loading={excel.isPending} />
    </Popover>
  );
}

function save(file: Blob, name: string) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: name });
  link.click();
  URL.revokeObjectURL(link.href);
}
