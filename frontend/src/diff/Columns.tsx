import { Button, type Intent, Tag } from "@blueprintjs/core";
import { type ReactElement, useState } from "react";

import { formatCount } from "../ui/time";
import type { Diff, DiffColumn } from "./api";

const FEW = 20;

function Tags({ label, children }: { label: string; children: ReactElement[] }) {
  const [isWhole, setWhole] = useState(false);
  if (children.length === 0) return null;
  return (
    <div className="row diff-tags" role="group" aria-label={label}>
      <span className="muted">{label}</span>
      {isWhole ? children : children.slice(0, FEW)}
      {!isWhole && children.length > FEW && (
        <Button
          size="small"
          variant="minimal"
          text={`${formatCount(children.length - FEW)} more`}
          onClick={() => setWhole(true)}
        />
      )}
    </div>
  );
}

function describe({ name, before_type, after_type }: DiffColumn): { intent: Intent; children: string } {
  if (before_type === null) return { intent: "success", children: `+ ${name}: ${after_type}` };
  if (after_type === null) return { intent: "danger", children: `− ${name}: ${before_type}` };
  return { intent: "warning", children: `${name}: ${before_type} → ${after_type}` };
}

export function SchemaChanges({ diff }: { diff: Diff }) {
  const tags = diff.columns
    .filter((column) => column.before_type !== column.after_type)
    .map((column, at) => <Tag key={at} minimal {...describe(column)} />);
  if (diff.reordered) tags.unshift(<Tag key="order" minimal children="Columns reordered" />);
  return <Tags label="Schema" children={tags} />;
}

export const ColumnChanges = ({ diff }: { diff: Diff }) => (
  <Tags label="Changes by column">
    {diff.columns
      .filter((column) => column.changes > 0)
      .sort((a, b) => b.changes - a.changes)
      .map((column, at) => (
        <Tag key={at} minimal>
          {column.name} <b>{formatCount(column.changes)}</b>
        </Tag>
      ))}
  </Tags>
);
