import type { Completion, CompletionContext, CompletionSource } from "@codemirror/autocomplete";
import { localCompletionSource } from "@codemirror/lang-python";
import { syntaxTree } from "@codemirror/language";
import type { EditorState } from "@codemirror/state";

import { api, data } from "../api/client";
import { readableNodes } from "../nodes/outputs";
import type { WorkbookSession } from "../workbook-state/session";
import { columnsOf, insideQuotes, isIdentifier, qualifierAtEnd, sqlName, sqlTable } from "./columns";
import { tablesFor } from "./tables";

const WORD = /^\w*$/;
const SURELY_WHOLE = 900;
const ICONS: Record<string, string> = {
  module: "namespace",
  instance: "variable",
  param: "variable",
  statement: "variable",
};

export function cursorIn(state: EditorState, id: string, position: number) {
  const line = state.doc.lineAt(position);
  return { id, text: state.doc.toString(), line: line.number, column: position - line.from };
}

const columnOption = (column: ReturnType<typeof columnsOf>[number], apply = column.name): Completion => ({
  label: column.name,
  apply,
  detail: `${column.type} · ${column.table}`,
  type: "property",
  boost: 2,
});

const nodeOptions = (session: WorkbookSession, id: string): Completion[] =>
  readableNodes(session.state.nodes)
    .filter((node) => node.id !== id)
    .map((node) => ({ label: node.name, detail: "node", type: "class", boost: 1 }));

/** Returns the word before the cursor, unless it is too early to suggest anything. */
function wordAt(context: CompletionContext) {
  const word = context.matchBefore(/\w*/)!;
  const before = context.state.sliceDoc(Math.max(word.from - 300, 0), word.from);
  const isMember = /[A-Za-z_)\]"'`]\d*\.`?$/.test(before);
  const isWanted = context.explicit || isMember || /^[A-Za-z_]/.test(word.text);
  return { from: word.from, before, isMember, isWanted };
}

export function pythonCompletions(session: WorkbookSession, id: string): CompletionSource[] {
  const syntaxAt = ({ state, pos }: CompletionContext) => syntaxTree(state).resolveInner(pos, -1);
  const isText = (name: string) => /String$|Comment/.test(name);

  const names: CompletionSource = async (context) => {
    const { from, before, isMember, isWanted } = wordAt(context);
    const syntax = syntaxAt(context);
    const isInString = syntax.name === "String" && context.pos > syntax.from;
    if (!isInString && (isText(syntax.name) || !isWanted)) return null;
    if (!isInString && !isMember) {
      const isParameter = id in session.state.nodes && /^def \w+\([^)]*(?![^])/m.test(before);
      const canNameNode = isParameter || id.startsWith("console:");
      return canNameNode ? { from, options: nodeOptions(session, id), validFor: WORD } : null;
    }
    const tables = await tablesFor(session, id, context.state.doc.toString());
    const qualifier = qualifierAtEnd(before) ?? "";
    if (isInString) {
      // A string of several words is prose, or an expression.
      if (!/[^\w"']\s*["']$/.test(before) && !context.explicit) return null;
      const quote = context.state.sliceDoc(syntax.from, syntax.from + 1);
      const columns = columnsOf(tables, tables.has(qualifier) ? qualifier : undefined);
      return {
        from,
        options: columns.map((each) => columnOption(each, insideQuotes(each.name, quote))),
        validFor: WORD,
      };
    }
    const columns = columnsOf(tables, qualifier).filter((column) => isIdentifier(column.name));
    return { from, options: columns.map((column) => columnOption(column)), validFor: WORD };
  };

  const code: CompletionSource = async (context) => {
    const { from, isMember, isWanted } = wordAt(context);
    if (isText(syntaxAt(context).name) || !isWanted) return null;
    const body = cursorIn(context.state, id, context.pos);
    const request = api.POST("/api/workbooks/{id}/completions", { params: session.params, body });
    const found = await data(request).catch(() => null);
    if (!found) return isMember ? null : localCompletionSource(context);
    const options = found.map(({ label, kind, detail }) => ({
      label,
      detail,
      type: ICONS[kind] ?? kind,
      boost: label.startsWith("_") ? -20 : 0,
    }));
    // The server gives only what begins with the typed letters, and cuts a long list short.
    const typed = context.state.sliceDoc(from, context.pos);
    const isWhole = found.length < SURELY_WHOLE;
    return { from, options, validFor: (text) => isWhole && WORD.test(text) && text.startsWith(typed) };
  };

  return [names, code];
}

export function sqlCompletions(session: WorkbookSession, id: string): CompletionSource {
  return async (context) => {
    const { from, before, isMember, isWanted } = wordAt(context);
    const syntax = syntaxTree(context.state).resolveInner(context.pos, -1).name;
    if (/String|Comment/.test(syntax) || !isWanted) return null;
    if (/\b(from|join)\s+$/i.test(before)) return { from, options: nodeOptions(session, id), validFor: WORD };
    const query = context.state.doc.toString();
    const tables = await tablesFor(session, id, query);
    const table = isMember ? (sqlTable(query, qualifierAtEnd(before) ?? "", tables) ?? "") : undefined;
    const isQuoted = before.endsWith("`");
    const options = columnsOf(tables, table).map((each) =>
      columnOption(each, isQuoted ? each.name : sqlName(each.name)),
    );
    return { from, options: isMember ? options : [...options, ...nodeOptions(session, id)], validFor: WORD };
  };
}
