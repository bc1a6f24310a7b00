import { Button, Icon, type IconName } from "@blueprintjs/core";
import { type ComponentType, createContext, type ReactNode, use, useState } from "react";

import { useRemembered } from "./remembered";
import "./side-panels.css";
import { Splitter } from "./Splitter";
import { OnFormChanged } from "./useCarefulClose";

export interface SidePanel<Name> {
  name: Name;
  label: string;
  icon: IconName;
  hint?: string;
  /** The panel's button shows this in its corner. */
  Badge?: ComponentType;
  Panel: ComponentType;
}

interface Props<Name> {
  panels: readonly SidePanel<Name>[];
  open: Name | null;
  onOpen: (name: Name | null) => void;
  /** The browser remembers the width under `key`. */
  width: { key: string; initial: number; min: number; max: number };
}

const ClosePanel = createContext(() => {});

/** Shows the buttons at a screen's right edge, and the panel that one of them opens. */
export function SidePanels<Name extends string>({
  panels,
  open,
  onOpen,
  width: { key, initial, min, max },
}: Props<Name>) {
  const [width, setWidth] = useRemembered(key, initial);
  return (
    <ClosePanel value={() => onOpen(null)}>
      {open && <Splitter label="Side panel width" pane="right" size={width} onResize={setWidth} min={min} max={max} />}
      {panels.map((panel) => (
        <PanelFrame key={panel.name} panel={panel} isOpen={panel.name === open} width={width} />
      ))}
      <nav className="side-rail" aria-label="Side panels">
        {panels.map(({ name, label, icon, hint, Badge }) => (
          <button
            key={name}
            title={hint}
            aria-pressed={name === open}
            onClick={() => onOpen(name === open ? null : name)}
          >
            <Icon icon={icon} />
            {label}
            {Badge && <Badge />}
          </button>
        ))}
      </nav>
    </ClosePanel>
  );
}

/** A closed panel that holds a filled form is only hidden, so that the form is there when the user comes back. */
function PanelFrame({ panel, isOpen, width }: { panel: SidePanel<string>; isOpen: boolean; width: number }) {
  const [isChanged, setChanged] = useState(false);
  if (!isOpen && !isChanged) return null;
  return (
    <aside className="side-panel" aria-label={panel.label} hidden={!isOpen} style={{ width }}>
      <OnFormChanged value={setChanged}>
        <panel.Panel />
      </OnFormChanged>
    </aside>
  );
}

export function PanelHeader({ title, children }: { title: string; children?: ReactNode }) {
  return (
    <header className="side-header row">
      <h3>{title}</h3>
      <div className="row grow">{children}</div>
      <Button variant="minimal" size="small" icon="cross" aria-label="Close the panel" onClick={use(ClosePanel)} />
    </header>
  );
}
