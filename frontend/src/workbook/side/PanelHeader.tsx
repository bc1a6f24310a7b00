import { Button } from "@blueprintjs/core";
import type { ReactNode } from "react";

import { useUi } from "../../workbook-state/ui";

export function PanelHeader({ title, children }: { title: string; children?: ReactNode }) {
  return (
    <header className="side-header row">
      <h3>{title}</h3>
      <div className="row grow">{children}</div>
      <Button
        variant="minimal"
        size="small"
        icon="cross"
        aria-label="Close the panel"
        onClick={() => useUi.setState({ side: null })}
      />
    </header>
  );
}
