import { targetOf, whyNotOf, wordsOf } from "../../commands/command";
import { showCombo } from "../../commands/keys";
import { GuardedButton, type GuardedProps, GuardedItem } from "../../ui/GuardedButton";
import { useSession, useWorkbook } from "../../workbook-state/context";
import type { Point } from "../../workbook-state/types";
import { useUi } from "../../workbook-state/ui";
import { type CommandName, COMMANDS } from "./registry";

interface Props {
  name: CommandName;
  /** The command acts on these nodes, or by default on the selection. */
  ids?: string[];
  at?: Point;
}

function useCommand({ name, ids, at }: Props) {
  const session = useSession();
  const command = COMMANDS[name];
  const target = () => targetOf(session, ids, at);
  // Some commands depend on the view.
  useUi((ui) => ui.view);
  return {
    icon: command.icon,
    key: command.keys?.[0],
    combo: command.keys && showCombo(command.keys[0]),
    words: useWorkbook(() => wordsOf(command, target())),
    applies: useWorkbook(() => !command.when || Boolean(command.when(target()))),
    refusal: useWorkbook(() => whyNotOf(command, target())),
    run: () => void command.run(target()),
  };
}

/** With `optional`, the item is left out where it does not apply. */
export function CommandItem({ text, optional, ...props }: Props & { text?: string; optional?: boolean }) {
  const { icon, key, combo, words, applies, refusal, run } = useCommand(props);
  if (optional && !applies) return null;
  const keys = combo && <span aria-hidden>{combo}</span>;
  return (
    <GuardedItem icon={icon} text={text ?? words} labelElement={keys} data-key={key} whyNot={refusal} onClick={run} />
  );
}

export function CommandButton({
  name,
  ids,
  iconOnly,
  whyNot,
  ...button
}: Props & GuardedProps & { iconOnly?: boolean }) {
  const { icon, combo, words, refusal, run } = useCommand({ name, ids });
  return (
    <GuardedButton
      icon={icon}
      text={iconOnly ? undefined : words}
      aria-label={iconOnly ? words : undefined}
      title={combo ? `${words} (${combo})` : words}
      whyNot={refusal ?? whyNot}
      onClick={run}
      {...button}
    />
  );
}
