import { Button } from "@blueprintjs/core";

import { formatCount } from "./time";

interface Props {
  offset: number;
  size: number;
  total: number;
  onChange: (offset: number) => void;
}

/** The pager shows nothing while everything fits on one page. */
export function Pager({ offset, size, total, onChange }: Props) {
  if (offset === 0 && total <= size) return null;
  const turn = (to: number, disabled: boolean) => ({ disabled, onClick: () => onChange(to) });
  return (
    <div className="row">
      <Button {...turn(offset - size, !offset)} variant="minimal" icon="chevron-left" aria-label="Previous page" />
      <span className="muted">
        {formatCount(offset + 1)}–{formatCount(Math.min(offset + size, total))} of {formatCount(total)}
      </span>
      <Button
        {...turn(offset + size, offset + size >= total)}
        variant="minimal"
        icon="chevron-right"
        aria-label="Next page"
      />
    </div>
  );
}
