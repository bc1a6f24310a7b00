import { Icon, type IconName, InputGroup } from "@blueprintjs/core";
import { type KeyboardEvent, useId, useState } from "react";
import { flushSync } from "react-dom";

import { focusCanvas } from "../canvas/focus";
import { closeDialog, openDialog } from "../ui/dialogs";
import { InstantDialog } from "../ui/InstantDialog";
import { keepInView } from "../ui/keepInView";
import "./commands.css";
import { matching } from "./matching";

const MAX_SHOWN = 100;

export interface Choice {
  label: string;
  icon: IconName;
  color?: string;
  hint?: string;
  run: () => unknown;
}

/** Asks the user to choose one of many things by typing. */
export const openChoices = (prompt: string, choices: Choice[]) =>
  openDialog(<Choices key={prompt} prompt={prompt} choices={choices} />);

export function leaveDialog() {
  flushSync(closeDialog);
  focusCanvas();
}

function Choices({ prompt, choices }: { prompt: string; choices: Choice[] }) {
  const id = useId();
  const [search, setSearch] = useState("");
  const [cursor, setCursor] = useState(0);
  const shown = matching(choices, search).slice(0, MAX_SHOWN);

  function choose(choice: Choice) {
    leaveDialog();
    choice.run();
  }

  function onKeyDown(event: KeyboardEvent) {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!shown.length || !(step || event.key === "Enter")) return;
    event.preventDefault();
    if (step) setCursor((cursor + step + shown.length) % shown.length);
    else choose(shown[cursor]);
  }

  return (
    <InstantDialog onClose={leaveDialog} className="quick-search choices" transitionDuration={0}>
      <InputGroup
        autoFocus
        size="large"
        leftIcon="chevron-right"
        role="combobox"
        aria-expanded
        aria-label={prompt}
        aria-controls={id}
        aria-activedescendant={`${id}-${cursor}`}
        placeholder={prompt}
        value={search}
        onKeyDown={onKeyDown}
        onValueChange={(text) => {
          setSearch(text);
          setCursor(0);
        }}
      />
      <div id={id} role="listbox" aria-label="Choices">
        {shown.map((choice, index) => (
          <div
            key={index}
            id={`${id}-${index}`}
            ref={index === cursor ? keepInView : undefined}
            className="row"
            role="option"
            aria-selected={index === cursor}
            onMouseMove={() => setCursor(index)}
            onClick={() => choose(choice)}
          >
            <Icon icon={choice.icon} size={14} color={choice.color ?? "var(--muted)"} />
            <span className="grow ellipsis">{choice.label}</span>
            <span className="muted">{choice.hint}</span>
          </div>
        ))}
        {!shown.length && <p className="muted">Nothing matches.</p>}
      </div>
    </InstantDialog>
  );
}
