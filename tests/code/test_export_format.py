import pytest

from exchange import pipeline_files
from exchange.archives import read_sent
from exchange.format import ExportedImport, ExportedInput, ExportError, read_export

SAVED = "ri.foundry.main.dataset."
UNSAVED = "ri.vector.main.execute."
TABLE = """from pyspark.sql.types import *
def hubs():
    schema = StructType([{}])
    return spark.createDataFrame({}, schema=schema)"""
FIELDS = (
    'StructField("code", StringType(), True), StructField("gates", IntegerType(), True), '
    'StructField("open", BooleanType(), True)'
)


def node(rid, code, **inputs):
    arguments = [f'Output(rid="{rid}")', *(f'{alias}=Input(rid="{source}")' for alias, source in inputs.items())]
    return "@transform_pandas(\n    " + ",\n    ".join(arguments) + f"\n)\n{code}\n\n"


def write(folder, **files):
    folder.mkdir(parents=True, exist_ok=True)
    for extension, text in files.items():
        (folder / f"pipeline.{extension}").write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def test_three_languages_are_joined_by_rid(tmp_path):
    (tmp_path / "workbook.yml").write_text('---\nrid: "ri.vector.main.workbook.1"\nlegacyVectorLanguage: null\n')
    python = "# é\f\ndef helper(x): pass\ndef clean(flights):\n    \n    raise SystemExit"
    export = read_export(
        write(
            tmp_path,
            py=("import os\n\n" + node(UNSAVED + "1", python, flights=SAVED + "0")).replace("\n", "\r\n"),
            sql=node(SAVED + "2", "SELECT * FROM Clean; -- end", Clean=UNSAVED + "1"),
            R="\n\n" + node(SAVED + "3", "library(x)\nchart <- function(late) {}", late=SAVED + "2"),
        )
    )
    assert export.rid == "ri.vector.main.workbook.1"
    assert export.global_code == {"python": "import os\n"}
    assert export.imports == (ExportedImport(SAVED + "0", "flights"),)
    assert [(each.name, each.language, each.saved, each.inputs) for each in export.nodes] == [
        ("clean", "python", False, (ExportedInput("flights", SAVED + "0", "spark"),)),
        ("late", "sql", True, (ExportedInput("Clean", UNSAVED + "1", "spark"),)),
        ("chart", "r", True, (ExportedInput("late", SAVED + "2", "pandas"),)),
    ]
    assert export.nodes[0].code == python + "\n"
    assert export.notes == ()


def test_broken_and_nameless_nodes_get_unique_names(tmp_path):
    export = read_export(
        write(
            tmp_path,
            py=node("p1", "def unnamed_1(a):") + node("p2", "def bad():\n  x\n y", data="in1", spark="in3"),
            sql=node("s1", "-- only a comment", data="in2") + node("s2", "WITH a AS (SELECT 1)", bad=UNSAVED + "gone"),
            R=node("r1", "") + node("r2", "my.plot <- function() 1"),
        )
    )
    assert [each.name for each in export.nodes] == ["unnamed_1", "bad", "unnamed", "unnamed_2", "unnamed_3", "my_plot"]
    assert [each.alias for each in export.imports] == ["data", "spark_1", "data_1", "bad_1"]
    assert export.nodes[2].inputs == (ExportedInput("data", "in2", "spark"),)
    assert export.rid is None
    assert any("data_1" in note for note in export.notes)


def test_names_may_differ_only_in_case(tmp_path):
    sql = (
        node("1", "SELECT 1")
        + node("2", "SELECT 2")
        + node("3", "SELECT 3", Late="1")
        + node("4", "SELECT 4", late="2")
    )
    assert [each.name for each in read_export(write(tmp_path, sql=sql)).nodes][:2] == ["Late", "late"]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("return a", "spark"),
        ("return a.loc[0]", "pandas"),
        ("df = a; df['x'] = 1", "pandas"),
        ("df = a.dropna(); return df.groupby('x').mean().reset_index()", "pandas"),
        ("return a.drop(columns=['x'])", "pandas"),
        ("return pd.concat([a, a])", "pandas"),
        ("sns.histplot(data=a)", "pandas"),
        ("return a.age.tolist()", "pandas"),
        ("return a.columns.copy()", "spark"),
        ("return a.filesystem().ls()", "transform"),
        ("return a  # a.filesystem()", "spark"),
        ("return a['x'].str.lower()", "pandas"),
        ("a = a.toPandas(); return a.loc[0]", "spark"),
        ("a = convert(a); return a.loc[0]", "spark"),
        ("return a.filter(a.shape == 'round').drop(a.loc)", "spark"),
        ("return len(a.columns), a.columns.copy(), a.head().copy()", "spark"),
        ("return [a.copy() for a in others]", "spark"),
        ("return a.copy() if local else a.select('x')", "spark"),
    ],
)
def test_input_types_are_inferred_from_use(tmp_path, body, expected):
    export = read_export(write(tmp_path, py=node("1", f"def n(a):\n    {body}", a="0")))
    assert export.nodes[0].inputs[0].type == expected
    assert len(export.notes) == (expected != "spark")


def test_an_annotation_beats_use(tmp_path):
    code = "def n(a: DataFrame, b: pd.DataFrame):\n    return a.loc[0], b.select()"
    export = read_export(write(tmp_path, py="from pyspark.sql import DataFrame\n\n" + node("1", code, a="a", b="b")))
    assert [each.type for each in export.nodes[0].inputs] == ["spark", "pandas"]


def table_of(folder, code):
    return read_export(write(folder, py=node("1", code))).nodes[0].table


def test_a_node_is_named_and_typed_by_the_function_that_runs(tmp_path):
    code = "def helper(t, n): pass\ndef main(t):\n    return helper(t.reset_index(), 1)"
    [found] = read_export(write(tmp_path, py=node(SAVED + "1", code, t=SAVED + "0"))).nodes
    assert (found.name, found.inputs[0].type) == ("main", "pandas")


def test_manual_tables_are_restored(tmp_path):
    assert table_of(tmp_path, TABLE.format(FIELDS, '[["AMS",-12,True],[None,None,None]]')) == {
        "columns": [
            {"name": "code", "type": "string"},
            {"name": "gates", "type": "int"},
            {"name": "open", "type": "boolean"},
        ],
        "rows": [["AMS", "-12", "true"], [None, None, None]],
    }
    assert table_of(tmp_path, TABLE.format("", "[[]]")) == {"columns": [], "rows": []}


@pytest.mark.parametrize(
    "rows", ['[["A",1]]', '[["A","1",True]]', "[[f(),1,True]]", '[["A",2147483648,True]]', "[] + [[]]"]
)
def test_other_code_stays_code(tmp_path, rows):
    assert table_of(tmp_path, TABLE.format(FIELDS, rows)) is None


def test_exports_in_subfolders(tmp_path):
    write(tmp_path, py="print('unrelated')")
    write(tmp_path / "a" / "b", sql=node("1", "SELECT 1"))
    assert read_export(tmp_path).nodes[0].rid == "1"
    write(tmp_path / "a", sql=node("2", "SELECT 2"))
    assert [each.rid for each in read_export(tmp_path / "a").nodes] == ["2"]
    with pytest.raises(ExportError, match="Choose one: a, a/b"):
        read_export(tmp_path)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "Nothing to import"),
        ({"py": "import os\n", "sql": "\n\n"}, "Nothing to import"),
        ({"sql": "\n\n" + node("1", "", a="0").replace("a=Input", "a=Inptu")}, "pipeline.sql, line 5: malformed"),
        ({"R": "@transform_pandas(\n"}, "pipeline.R, line 1: malformed"),
        ({"sql": node("1", "", a="0", b="2").replace("b=", "a=")}, "line 4: .*two inputs are called a"),
        ({"py": node("1", ""), "sql": "\n" + node("1", "")}, "pipeline.sql, line 2: .*pipeline.py, line 1 .*rid 1"),
        ({"py": node("1", "def a(): pass") + node("2", "def a(): pass")}, "line 6: .*also called a"),
        ({"sql": node("1", "", b="2") + node("2", "", a="1")}, "line 1: .*cycle, a → b → a"),
        ({"py": node("1", "# é").encode("latin-1")}, "pipeline.py, line 4: .*UTF-8"),
        ({"py": node("1", "").encode("utf-16-le")}, "pipeline.py, line 1: .*UTF-8"),
        ({"py": b" " * (pipeline_files.MAX_FILE_BYTES + 1)}, "pipeline.py is larger than"),
    ],
)
def test_refusals_say_where_and_why(tmp_path, files, message):
    with pytest.raises(ExportError, match=message):
        read_export(write(tmp_path, **files))


def test_the_files_names_may_be_in_any_case(tmp_path):
    write(tmp_path, PY=node(SAVED + "1", "def a():\n    pass"), r=node(SAVED + "2", "b <- function() 1"))
    sent = {file.name: file.read_bytes() for file in tmp_path.iterdir()}
    for export in (read_export(tmp_path), read_sent(sent, None)):
        assert [each.name for each in export.nodes] == ["a", "b"]


def test_a_link_is_not_followed(tmp_path):
    write(tmp_path / "elsewhere", py=node("1", ""))
    (tmp_path / "pipeline.py").symlink_to(tmp_path / "elsewhere" / "pipeline.py")
    with pytest.raises(ExportError, match="is a link"):
        read_export(tmp_path)


def test_a_long_chain(tmp_path):
    chain = "".join(node(f"r{n}", f"SELECT * FROM n{n - 1}", **{f"n{n - 1}": f"r{n - 1}"}) for n in range(1, 1501))
    assert [each.name for each in read_export(write(tmp_path, sql=chain)).nodes] == [
        *(f"n{n}" for n in range(1, 1500)),
        "unnamed",
    ]
