import { Dialog, DialogBody } from "@blueprintjs/core";
import { useQuery } from "@tanstack/react-query";

import { formatCount } from "../ui/time";
import { type Column, pageQuery, type View } from "./api";
import type { Cell } from "./geometry";
import { Waiting } from "./Notice";

interface Props {
  view: View;
  cell: Cell;
  column: Column;
  onClose: () => void;
}

export function CellDialog({ view, cell, column, onClose }: Props) {
  const page = useQuery(
    pageQuery(view, { offset: cell.row, limit: 1, column_offset: cell.column, column_limit: 1, full: true }),
  );
  const text = page.data?.rows[0]?.[0];
  return (
    <Dialog isOpen title={`${column.name}, row ${formatCount(cell.row + 1)}`} style={{ width: 680 }} onClose={onClose}>
      <DialogBody>
        <p className="table-type">{column.type}</p>
        {!page.data && <Waiting error={page.error} retry={page.refetch} />}
        {text && <textarea className="table-value" aria-label="Value" readOnly autoFocus value={text} />}
        {page.data && !text && <i className="muted">{text === "" ? "The empty string" : "null"}</i>}
      </DialogBody>
    </Dialog>
  );
}
