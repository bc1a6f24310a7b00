import { DialogBody } from "@blueprintjs/core";

import { leaveDialog } from "../../commands/Choices";
import type { Command } from "../../commands/command";
import { showCombo } from "../../commands/keys";
import { InstantDialog } from "../../ui/InstantDialog";

type Rows = [label: string, combo: string][];

// Editors and the canvas handle these gestures and keys themselves.
const OTHERS: Record<string, Rows> = {
  "In an editor": [
    ["Send the selected code to the console", "mod+shift+enter"],
    ["Complete", "tab"],
  ],
  "With the mouse": [
    ["Select with a box", "shift+drag"],
    ["Add to the selection", "mod+click"],
  ],
};

export function ShortcutSheet({ sections }: { sections: Record<string, Record<string, Command>> }) {
  const listed = Object.entries(sections).map(([title, commands]): [string, Rows] => [
    title,
    Object.values(commands).flatMap(({ label, keys }): Rows => (keys ? [[label, keys[0]]] : [])),
  ]);
  return (
    <InstantDialog title="Keyboard shortcuts" onClose={leaveDialog} className="shortcut-sheet">
      <DialogBody>
        <div className="shortcut-columns">
          {[...listed, ...Object.entries(OTHERS)].map(([title, rows]) => (
            <section key={title}>
              <h3>{title}</h3>
              {rows.map(([label, combo]) => (
                <div key={label} className="row">
                  <span className="grow">{label}</span>
                  <kbd>{showCombo(combo)}</kbd>
                </div>
              ))}
            </section>
          ))}
        </div>
      </DialogBody>
    </InstantDialog>
  );
}
