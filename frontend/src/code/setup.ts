import {
  acceptCompletion,
  autocompletion,
  closeBrackets,
  closeBracketsKeymap,
  closeCompletion,
  completionStatus,
  selectedCompletion,
} from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { markdown } from "@codemirror/lang-markdown";
import { python } from "@codemirror/lang-python";
import { sql, SQLDialect } from "@codemirror/lang-sql";
import { bracketMatching, indentOnInput, indentUnit, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { java } from "@codemirror/legacy-modes/mode/clike";
import { groovy } from "@codemirror/legacy-modes/mode/groovy";
import { json } from "@codemirror/legacy-modes/mode/javascript";
import { r } from "@codemirror/legacy-modes/mode/r";
import { toml } from "@codemirror/legacy-modes/mode/toml";
import { xml } from "@codemirror/legacy-modes/mode/xml";
import { yaml } from "@codemirror/legacy-modes/mode/yaml";
import { lintKeymap } from "@codemirror/lint";
import { highlightSelectionMatches, search, searchKeymap } from "@codemirror/search";
import { EditorState, type Extension, Prec } from "@codemirror/state";
import {
  drawSelection,
  EditorView,
  highlightActiveLine,
  highlightActiveLineGutter,
  highlightSpecialChars,
  keymap,
  lineNumbers,
} from "@codemirror/view";

import { highlighting, theme } from "./theme";

export type Language = keyof typeof LANGUAGES;

const sparkSql = SQLDialect.define({
  keywords: `all alter and anti any as asc between by case cast cross cube current current_date current_timestamp desc
    distinct distribute div else end escape except exists explode filter first following from full group grouping having
    ilike in inner intersect interval is join last lateral left like limit natural not nulls offset on or order outer
    over partition pivot preceding range recursive right rlike rollup row rows select semi sets sort tablesample then
    try_cast unbounded union unpivot using values view when where window with`.replace(/\s+/g, " "),
  types: "array bigint binary boolean date decimal double float int integer long map smallint string struct timestamp",
  builtin: `abs approx_count_distinct array_contains avg ceil coalesce collect_list collect_set concat concat_ws count
    count_if date_add date_format date_trunc datediff dense_rank floor greatest lag lead least length lower make_date max
    max_by median min min_by nullif percentile_approx rank regexp_extract regexp_replace round row_number split stddev
    substring sum to_date to_timestamp trim upper`.replace(/\s+/g, " "),
  backslashEscapes: true,
  doubleQuotedStrings: true,
  identifierQuotes: "`",
});

const LANGUAGES = {
  python: [python(), indentUnit.of("    ")],
  sql: sql({ dialect: sparkSql, upperCaseKeywords: true }),
  r: StreamLanguage.define(r),
  markdown: [markdown(), EditorView.lineWrapping],
  text: [],
  java: StreamLanguage.define(java),
  groovy: StreamLanguage.define(groovy),
  json: StreamLanguage.define(json),
  toml: StreamLanguage.define(toml),
  xml: StreamLanguage.define(xml),
  yaml: StreamLanguage.define(yaml),
} satisfies Record<string, Extension>;

const shared = [lineNumbers(), highlightSpecialChars(), syntaxHighlighting(highlighting), theme];

export const viewing = (language: Language, label: string, dark: boolean, readOnly: boolean): Extension => [
  shared,
  LANGUAGES[language],
  EditorView.darkTheme.of(dark),
  EditorView.contentAttributes.of({ "aria-label": label }),
  EditorState.readOnly.of(readOnly),
];

/** After a word that is typed in full, Enter goes on to start a new line. */
function dropFinishedCompletion(view: EditorView) {
  const { state } = view;
  const word = state.wordAt(state.selection.main.head);
  const typed = word && state.sliceDoc(word.from, word.to).toLowerCase();
  if (typed === selectedCompletion(state)?.label.toLowerCase()) closeCompletion(view);
  return false;
}

/** Tab completes or indents. After Escape it moves the focus on, as it does elsewhere. */
export const editing = (extensions: Extension): Extension => [
  Prec.highest(keymap.of([{ key: "Enter", run: dropFinishedCompletion }])),
  extensions,
  basics,
];

const basics = [
  history(),
  drawSelection(),
  EditorState.allowMultipleSelections.of(true),
  indentOnInput(),
  bracketMatching(),
  closeBrackets(),
  autocompletion(),
  // CodeMirror closes an open list when the focus leaves, but would still open one that it has asked for.
  EditorView.domEventObservers({
    blur: (_, view) => void setTimeout(() => completionStatus(view.state) === "pending" && closeCompletion(view)),
  }),
  search({ top: true }),
  highlightActiveLine(),
  highlightActiveLineGutter(),
  highlightSelectionMatches(),
  keymap.of([
    ...closeBracketsKeymap,
    ...defaultKeymap,
    ...searchKeymap,
    ...historyKeymap,
    ...lintKeymap,
    { key: "Tab", run: acceptCompletion },
    indentWithTab,
  ]),
];
