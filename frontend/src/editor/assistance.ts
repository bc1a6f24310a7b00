import { autocompletion, completeFromList } from "@codemirror/autocomplete";
import { type Diagnostic, linter } from "@codemirror/lint";
import { EditorState, type Extension, type Text } from "@codemirror/state";
import { hoverTooltip } from "@codemirror/view";

import { api, data } from "../api/client";
import type { Language } from "../code/CodeEditor";
import type { WorkbookSession } from "../workbook-state/session";
import { columnsOf } from "./columns";
import { cursorIn, pythonCompletions, sqlCompletions } from "./completion";
import { tablesFor } from "./tables";

const COLUMNS_IN_HELP = 40;
const PREDEFINED_IN_R = completeFromList([
  { label: "new.output", type: "function", detail: "()" },
  { label: "previous.output", type: "function", detail: '(name = "")' },
]);

/** Adds completion and hover help. `id` is a node's, "global:python", "console:python" or "console:sql". */
export function assistance(session: WorkbookSession, id: string, language: Language): Extension {
  if (language === "python")
    return [autocompletion({ override: pythonCompletions(session, id) }), hover(session, id, language)];
  if (language === "r") return EditorState.languageData.of(() => [{ autocomplete: PREDEFINED_IN_R }]);
  if (language !== "sql") return [];
  const sources = [{ autocomplete: sqlCompletions(session, id) }];
  return [EditorState.languageData.of(() => sources), hover(session, id, language)];
}

/** Marks problems in a node's code, or in the global code. Each new extension checks the code again. */
export function problems(session: WorkbookSession, id: string): Extension {
  async function check(doc: Text): Promise<Diagnostic[]> {
    const body = { id, text: doc.toString() };
    const request = api.POST("/api/workbooks/{id}/problems", { params: session.params, body });
    function offset(number: number, column: number) {
      const line = doc.line(Math.min(number, doc.lines));
      return Math.min(line.from + column, line.to);
    }
    return (await data(request).catch(() => [])).map(({ line, column, end_line, end_column, severity, message }) => ({
      from: offset(line, column),
      to: offset(end_line, end_column),
      severity,
      message,
    }));
  }
  return linter((view) => check(view.state.doc), { delay: 600 });
}

function hover(session: WorkbookSession, id: string, language: "python" | "sql") {
  const fold = (name: string) => (language === "sql" ? name.toLowerCase() : name);

  async function helpFor(state: EditorState, word: string, position: number) {
    const tables = await tablesFor(session, id, state.doc.toString());
    const [table, columns] = [...tables].find(([name]) => fold(name) === fold(word)) ?? [];
    if (table && columns?.length) {
      const lines = columns.slice(0, COLUMNS_IN_HELP).map(({ name, type }) => `${name}: ${type}`);
      if (columns.length > lines.length) lines.push(`and ${columns.length - lines.length} more`);
      return { signature: table, doc: lines.join("\n") };
    }
    const matches = columnsOf(tables).filter(({ name }) => fold(name) === fold(word));
    const asColumn = matches.map(({ table, name, type }) => `${table}.${name}: ${type}`).join("\n");
    const column = asColumn ? { signature: asColumn, doc: "" } : null;
    // In Python, `count(` is a method even if a column has that name.
    const isCalled = state.sliceDoc(position, position + 1) === "(";
    if (language === "sql" || (column && !isCalled)) return isCalled ? null : column;
    const request = api.POST("/api/workbooks/{id}/hover", {
      params: session.params,
      body: cursorIn(state, id, position),
    });
    return (await data(request).catch(() => null))?.help;
  }

  return hoverTooltip(
    async ({ state }, position) => {
      const word = state.wordAt(position);
      const help = word && (await helpFor(state, state.sliceDoc(word.from, word.to), word.to));
      if (!help) return null;
      const dom = element("div", "code-help");
      dom.append(element("b", "mono", help.signature));
      if (help.doc) dom.append(element("p", "muted", withoutMarkup(help.doc)));
      return { pos: word.from, end: word.to, create: () => ({ dom }) };
    },
    { hideOnChange: true },
  );
}

/** Docstrings are mostly reStructuredText. */
const withoutMarkup = (doc: string) =>
  doc.replace(/^\.\. version\w+::.*\n(?: .*\n)*\n?/gm, "").replace(/:\w{1,12}:`~?([^`]*)`/g, "$1");

const element = (tag: string, className: string, textContent = "") =>
  Object.assign(document.createElement(tag), { className, textContent });
