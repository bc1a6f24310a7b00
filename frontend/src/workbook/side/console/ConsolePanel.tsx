import { Button, NonIdealState, SegmentedControl } from "@blueprintjs/core";
import type { EditorView } from "@codemirror/view";
import { useCallback, useEffect, useEffectEvent, useRef, useState } from "react";

import { Failed } from "../../../api/Failed";
import { tablesIn } from "../../../nodes/outputs";
import { useRemembered } from "../../../ui/remembered";
import { PanelHeader } from "../../../ui/SidePanels";
import { showError, showToast } from "../../../ui/toast";
import { useSession, useWorkbook } from "../../../workbook-state/context";
import { isActive } from "../../../workbook-state/types";
import { useUi } from "../../../workbook-state/ui";
import { CommandEntry } from "./CommandEntry";
import { type ConsoleLanguage, CONSOLES, type InputTypes, resetConsole, runCommand, useCommands } from "./commands";
import "./console.css";
import { Prompt, replaceText } from "./Prompt";
import { Variables } from "./Variables";

const COMMANDS_AT_ONCE = 15;
const LANGUAGES = Object.entries(CONSOLES).map(([value, { label }]) => ({ value, label }));

export function ConsolePanel() {
  const [language, setLanguage] = useRemembered<ConsoleLanguage>("console language", "python");
  const [showsVariables, setShowsVariables] = useState(false);
  const sent = useUi((ui) => ui.consoleInput?.language);
  useEffect(() => {
    if (sent && sent in CONSOLES) setLanguage(sent as ConsoleLanguage);
  }, [sent, setLanguage]);
  return (
    <>
      <PanelHeader title="Console">
        <SegmentedControl
          size="small"
          options={LANGUAGES}
          value={language}
          onValueChange={(value) => setLanguage(value as ConsoleLanguage)}
        />
        <span className="grow" />
        <Button
          variant="minimal"
          size="small"
          text="Variables"
          active={showsVariables}
          onClick={() => setShowsVariables(!showsVariables)}
        />
      </PanelHeader>
      <Console key={language} language={language} showsVariables={showsVariables} />
    </>
  );
}

function Console({ language, showsVariables }: { language: ConsoleLanguage; showsVariables: boolean }) {
  const session = useSession();
  const info = useWorkbook((state) => state.info)!;
  const place = `console ${info.viewer} ${info.id} ${language}`;
  const [text, setText] = useRemembered(`${place} text`, "");
  const [types, setTypes] = useRemembered<InputTypes>(`${place} types`, {});
  const [shown, setShown] = useState(COMMANDS_AT_ONCE);
  const { data: commands, error, refetch } = useCommands(language);
  const editor = useRef<EditorView>(null);
  const scroller = useRef<HTMLDivElement>(null);
  const { keepsVariables } = CONSOLES[language];
  const active = (commands ?? []).filter(({ job }) => isActive(job)).map(({ job }) => job.id);
  const edit = useCallback((command: string) => editor.current && replaceText(editor.current, command), []);

  function run(command: string) {
    scroller.current?.scrollTo({ top: 0 });
    runCommand(session, language, command, types).catch((refusal) => {
      showError(refusal);
      // A refused command is in no history, so it goes back where it was typed.
      edit([command, editor.current?.state.doc.toString()].filter(Boolean).join("\n"));
    });
  }

  const sent = useUi((ui) => ui.consoleInput);
  const takeSent = useEffectEvent(() => {
    const input = useUi.getState().consoleInput;
    if (input?.language !== language) return;
    useUi.setState({ consoleInput: null });
    run(input.text);
  });
  useEffect(() => takeSent(), [sent]);

  const reset = () =>
    resetConsole(session, language).then(() => showToast({ message: "The console's variables are gone." }), showError);

  return (
    <>
      {showsVariables && (
        <Variables language={language} types={keepsVariables ? types : undefined} onChange={setTypes} />
      )}
      <div className="console-scroll" ref={scroller}>
        {!commands && error && <Failed error={error} retry={refetch} />}
        {commands?.length === 0 && <Welcome language={language} onTry={info.cannot_run ? undefined : run} />}
        <div>
          {commands && commands.length > shown && (
            <Button fill variant="minimal" text="Show earlier" onClick={() => setShown(shown + COMMANDS_AT_ONCE)} />
          )}
          {commands?.slice(-shown).map((command) => (
            <CommandEntry key={command.job.id} command={command} language={language} onEdit={edit} />
          ))}
        </div>
      </div>
      {info.cannot_run ? (
        <p className="console-input side-note">{info.cannot_run}</p>
      ) : (
        <div className="console-input">
          <Prompt
            language={language}
            text={text}
            onChange={setText}
            history={commands?.map((command) => command.text) ?? []}
            onRun={run}
            editor={editor}
          />
          <footer className="row">
            <span className="muted grow ellipsis">Enter runs · Shift+Enter new line · ↑ history</span>
            {active.length > 0 && (
              <Button
                size="small"
                intent="danger"
                icon="stop"
                text="Interrupt"
                onClick={() => session.cancel(active)}
              />
            )}
            {keepsVariables && (
              <Button variant="minimal" size="small" text="Reset" title="Forget your variables" onClick={reset} />
            )}
          </footer>
        </div>
      )}
    </>
  );
}

function Welcome({ language, onTry }: { language: ConsoleLanguage; onTry?: (command: string) => void }) {
  const node = useWorkbook(
    ({ nodes, selection, order }) => nodes[tablesIn(nodes, [selection[0] ?? order[0]])[0]]?.name,
  );
  const example = node && CONSOLES[language].example(node);
  return (
    <NonIdealState
      icon="console"
      iconSize={32}
      description="Try things on any node by its name. Only you see this console, and nothing in it changes the graph."
      action={example && onTry ? <Button className="mono" text={example} onClick={() => onTry(example)} /> : undefined}
    />
  );
}
