"""A graph becomes the files of a Spark project in Java here."""

import math
from collections.abc import Iterator
from datetime import date

from exchange.to_code import java_steps, obstacles, texts
from exchange.to_code.java_text import call, comment, identifiers, indented, string, text_block
from exchange.to_code.workbook_to_export import LOCAL_SETTINGS, WorkbookToExport, typed_table
from runtime import sql_tokens
from runtime.spark.settings import READ_EVERY_ROW
from workbook.graph.model import Edge, Graph, Node

README, IGNORED, BUILD, LOGIC, OUTPUTS = PATHS = (
    "README.md",
    ".gitignore",
    "transforms-java/pom.xml",
    "transforms-java/src/main/java/com/PipelineLogic.java",
    "transforms-java/src/main/java/com/PipelineOutputs.java",
)
# A method holds 64 KB of bytecode and a class 65,535 constants, and the compiler recurses along a chain of calls.
CELLS_IN_A_METHOD = 1500
CELLS_IN_THE_CLASS = 8000
ARGUMENTS_IN_A_METHOD = 3000
CHAINED_CALLS = 300
MAX_PARAMETERS = 255

_IMPORTS = (
    "java.time.LocalDate",
    "java.util.Arrays",
    "java.util.List",
    "java.util.regex.Pattern",
    *(f"org.apache.spark.sql.{name}" for name in ("Dataset", "Row", "RowFactory", "SparkSession")),
    "org.apache.spark.sql.catalyst.parser.ParseException",
    "org.apache.spark.sql.expressions.Window",
    "org.apache.spark.sql.types.StructType",
)


def todos(workbook: WorkbookToExport) -> dict[str, str]:
    """Returns the reason why each node is left for someone to write, by the node's name."""
    found = {node.name: _obstacle(node, workbook) for node in workbook.graph.in_run_order if not node.traits.is_import}
    return {name: reason for name, reason in found.items() if reason}


def files_of(workbook: WorkbookToExport, spark_version: str) -> dict[str, str]:
    missing, nodes = todos(workbook), workbook.graph.in_run_order
    methods = identifiers(node.name for node in nodes if not node.traits.is_import)
    logic = _Logic(workbook)
    for node in nodes:
        if not node.traits.is_import:
            logic.add(node, methods[node.name], missing.get(node.name))
    return {
        README: texts.readme("java_readme", workbook, nodes, missing),
        IGNORED: "*.parquet\nclasses/\ntarget/\n",
        BUILD: texts.filled("java_pom", spark=spark_version),
        LOGIC: logic.text(),
        OUTPUTS: texts.filled(
            "java_outputs",
            nodes=indented(indented("\n".join(_definition(node, methods, workbook) for node in nodes))),
            read_every_row=indented(
                indented(",\n".join(", ".join(map(string, pair)) for pair in READ_EVERY_ROW.items()))
            ),
            settings=indented(indented(_settings(workbook.spark_settings))),
            local_settings=indented(indented(indented(_settings(LOCAL_SETTINGS)))),
        ),
    }


def _obstacle(node: Node, workbook: WorkbookToExport) -> str | None:
    if node.traits.is_output:
        maker = workbook.graph.maker(node)
        return f"It is an output of {maker.name}, which is written in {maker.traits.label}."
    if reason := obstacles.in_another_language(node, "java"):
        return reason
    if len(node.inputs) > MAX_PARAMETERS:
        return f"A Java method takes at most {MAX_PARAMETERS} inputs."
    if any(edge.source in workbook.raw for edge in node.inputs):
        return obstacles.RAW_FILES
    return obstacles.in_any_language(node, workbook.graph)


def _definition(node: Node, methods: dict[str, str], workbook: WorkbookToExport) -> str:
    if node.traits.is_import:
        return f"input({string(node.name)});"
    graph = workbook.graph
    tables = (f"table({string(graph.nodes[edge.source].name)})" for edge in _parameters(node, graph))
    body = call(f"() -> PipelineLogic.{methods[node.name]}", *tables)
    write = graph.write_of(graph.maker(node))
    key = [string(column) for column in write.key if node.saved and write.mode == "merge"]
    return f"{'output' if node.saved else 'step'}({', '.join([string(node.name), body, *key])});"


def _parameters(node: Node, graph: Graph) -> tuple[Edge, ...]:
    """A method returns one table, so each of several outputs has its own, which takes their maker's inputs."""
    return graph.maker(node).inputs[:MAX_PARAMETERS]


def _settings(settings: dict[str, str]) -> str:
    return "\n".join(f"conf.setIfMissing({string(name)}, {string(value)});" for name, value in settings.items())


class _Logic:
    """Builds PipelineLogic.java, with only the helpers that its methods need."""

    def __init__(self, workbook: WorkbookToExport) -> None:
        self._graph = workbook.graph
        self._methods: list[str] = []
        self._helpers: dict[str, str] = {}
        self._cells = 0

    def add(self, node: Node, method: str, obstacle: str | None) -> None:
        aliases = [edge.alias for edge in _parameters(node, self._graph)]
        variables = identifiers(aliases)
        if obstacle:
            body = self._todo(node, obstacle)
        elif node.traits.has_cells:
            body = self._table(node)
        else:
            body = self._steps(node, variables) if node.traits.has_steps else self._query(node.code, variables)
        head = call(f"public static Dataset<Row> {method}", *(f"Dataset<Row> {variables[each]}" for each in aliases))
        self._methods.append(f"{comment(node.description)}{head} {{\n{indented(body)}\n}}")

    def text(self) -> str:
        members = indented("\n\n".join([*self._methods, *self._helpers.values()]))
        imports = [f"import {name};" for name in _IMPORTS if name.rpartition(".")[2] in members]
        imports.insert(0, "import static org.apache.spark.sql.functions.*;\n")
        return texts.filled("java_logic", imports="\n".join(imports), members=members)

    def _todo(self, node: Node, obstacle: str) -> str:
        if not node.template and (shared := self._graph.global_code(node.kind)).strip():
            title = f"The global code of the {node.traits.label} nodes:"
            self._helpers[node.kind] = comment(f"{title}\n\n{shared}").rstrip()
        thrown = call("throw new UnsupportedOperationException", string(f"TODO: write {node.name} in Java. {obstacle}"))
        return comment(f"TODO: write this in Java. {obstacle}\n\n{node.as_code().code}") + f"{thrown};"

    def _steps(self, node: Node, variables: dict[str, str]) -> str:
        chain = java_steps.chain(node.recipe, variables)
        if chain.count("(") + chain.count(",") <= ARGUMENTS_IN_A_METHOD and chain.count(".") <= CHAINED_CALLS:
            return f"return {chain};"
        return comment("Too many calls for one Java method.") + self._query(node.as_code().code, variables)

    def _query(self, code: str, variables: dict[str, str]) -> str:
        self._need("java_sql")
        for token in reversed(sql_tokens.tokens(code)):
            if token.text != ";":
                break
            code = code[: token.start]
        views = (f"new View({string(alias)}, {variable})" for alias, variable in variables.items())
        return f"return {call('sql', text_block(code.rstrip()), *views)};"

    def _table(self, node: Node) -> str:
        self._need("java_table")
        columns, rows = typed_table(node)
        fields = "".join("\n" + indented(f".add({string(name)}, {string(kind)})") for name, kind in columns)
        lines = [
            call("row", *(_cell(value, kind) for value, (_, kind) in zip(row, columns, strict=True))) for row in rows
        ]
        # A row costs as much as two more cells.
        width = len(columns) + 2
        if width * len(rows) <= min(CELLS_IN_A_METHOD, CELLS_IN_THE_CLASS - self._cells):
            self._cells += width * len(rows)
            parts = [f"new Row[] {_array(lines)}"]
        else:
            parts = list(self._row_classes(node, lines, CELLS_IN_A_METHOD // width))
        return f"StructType schema = new StructType(){fields};\nreturn {call('table', 'schema', *parts)};"

    def _row_classes(self, node: Node, lines: list[str], each: int) -> Iterator[str]:
        for start in range(0, len(lines), each):
            name = f"Rows{len(self._helpers)}"
            field = indented(f"static final Row[] ALL = {_array(lines[start : start + each])};")
            title = comment(f"{node.name}, from row {start + 1}. A class has room for only so many values.")
            self._helpers[name] = f"{title}private static final class {name} {{\n{field}\n}}"
            yield f"{name}.ALL"

    def _need(self, helper: str) -> None:
        self._helpers[helper] = texts.filled(helper).rstrip()


def _array(items: list[str]) -> str:
    return "{\n" + "".join(indented(f"{item},\n") for item in items) + "}"


def _cell(value: object, kind: str) -> str:
    match value:
        case None:
            return "(Object) null"
        case str():
            return string(value)
        case date():
            return f"LocalDate.of({value.year}, {value.month}, {value.day})"
        case float() if not math.isfinite(value):
            return {"nan": "Double.NaN", "inf": "Double.POSITIVE_INFINITY", "-inf": "Double.NEGATIVE_INFINITY"}[
                str(value)
            ]
    return str(value).lower() + "L" * (kind == "bigint")
