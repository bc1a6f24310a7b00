import { BRANCHING } from "../../branches/commands";
import { type Choice, openChoices } from "../../commands/Choices";
import { type Command, isEnabled, type Target, wordsOf } from "../../commands/command";
import { showCombo } from "../../commands/keys";
import { EXCHANGING } from "../../exchange/commands";
import { NODE_KINDS } from "../../nodes/kinds";
import { TEMPLATING } from "../../templates/commands";
import { openDialog } from "../../ui/dialogs";
import { reveal } from "../../workbook-state/ui";
import { EDITING } from "./editing";
import { ORGANISING, SELECTING, VIEWING } from "./organising";
import { RUNNING } from "./running";
import { ShortcutSheet } from "./ShortcutSheet";

const HELP = {
  palette: {
    label: "Command palette",
    icon: "key-command",
    keys: ["mod+p", "mod+shift+p"],
    reach: "everywhere",
    run: openPalette,
  },
  shortcuts: {
    label: "Keyboard shortcuts",
    icon: "help",
    keys: ["?"],
    reach: "outside text",
    run: (): void => openDialog(<ShortcutSheet sections={SECTIONS} />),
  },
} satisfies Record<string, Command>;

const SECTIONS: Record<string, Record<string, Command>> = {
  Run: RUNNING,
  Edit: { ...EDITING, ...TEMPLATING, ...BRANCHING, ...EXCHANGING },
  Organise: ORGANISING,
  Select: SELECTING,
  View: { ...VIEWING, ...HELP },
};

const ALL = {
  ...RUNNING,
  ...EDITING,
  ...TEMPLATING,
  ...BRANCHING,
  ...EXCHANGING,
  ...ORGANISING,
  ...VIEWING,
  ...HELP,
  ...SELECTING,
};
export type CommandName = keyof typeof ALL;

/** This lists everything that the screen can do. Menus, shortcuts, the "?" sheet and the palette all read it. */
export const COMMANDS: Record<CommandName, Command> = ALL;

function openPalette(target: Target): void {
  const commands = Object.values(COMMANDS)
    .filter((command) => command !== COMMANDS.palette && isEnabled(command, target))
    .map((command): Choice => ({
      label: wordsOf(command, target),
      icon: command.icon,
      hint: command.keys && showCombo(command.keys[0]),
      run: () => command.run(target),
    }));
  const nodes = Object.values(target.state.nodes).map(({ id, name, kind }): Choice => ({
    label: name,
    icon: NODE_KINDS[kind].icon,
    hint: "Go to node",
    run: () => reveal(id),
  }));
  openChoices("Type a command or a node's name", [...commands, ...nodes]);
}
