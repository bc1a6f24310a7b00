import { SegmentedControl } from "@blueprintjs/core";
import { useState } from "react";

import { LANGUAGE_NAMES } from "../../code/languageNames";
import { TextEditor } from "../../editor/TextEditor";
import { PanelHeader } from "../../ui/SidePanels";

type Language = "python" | "r";
const LANGUAGES: Language[] = ["python", "r"];

export function GlobalCodePanel() {
  const [chosen, choose] = useState<Language>("python");
  return (
    <>
      <PanelHeader title="Global code">
        <SegmentedControl
          size="small"
          options={LANGUAGES.map((value) => ({ value, label: LANGUAGE_NAMES[value] }))}
          value={chosen}
          onValueChange={(value) => choose(value as Language)}
        />
      </PanelHeader>
      <p className="side-note">
        Imports, constants and helpers for every {LANGUAGE_NAMES[chosen]} node. It runs afresh before each, so no node
        sees another's changes.
      </p>
      <div className="side-editor">
        <TextEditor key={chosen} id={`global:${chosen}`} field="code" language={chosen} />
      </div>
    </>
  );
}
