import pyarrow as pa
import pytest

from tests.modules.harness import node, python, r, sql

OUTPUT = "import os\nfs = Transforms.get_output().filesystem()\nhere = fs._folder\n"


@pytest.fixture(scope="module")
def model(module):
    body = """
        fs = Transforms.get_output().filesystem()
        with fs.open("models/2024/fit é.pkl", "wb") as file:
            __import__("pickle").dump({"slope": 2}, file)
        global left_open
        left_open = fs.open("notes.txt", "w")
        left_open.write("from Python\\n")
        fs.open("_hidden", "w").close()
        return "ignored"
    """
    job = module.run(node(body), save=True)
    assert job.succeeded().outcome.returned == "files"
    return job.as_raw_input("model")


def test_python_reads_raw_files_whatever_the_edges_type(module, model):
    body = """
        fs = m.filesystem()
        paths = lambda **options: [file.path for file in fs.ls(**options)]
        assert paths() == paths(glob="**") == ["models/2024/fit é.pkl", "notes.txt"]
        assert paths(glob="*", show_hidden=True) == ["_hidden", "notes.txt"]
        assert paths(glob="**/*.pkl") == paths(regex=r".*\\.pkl") == ["models/2024/fit é.pkl"]
        in_worker = fs.files("*.txt").rdd.map(lambda file: (file.size, fs.open(file.path).read())).collect()
        return __import__("pickle").load(fs.open("models/2024/fit é.pkl", "rb")), in_worker, m.rid, m.branch
    """
    job = module.run(node(body, m="model"), inputs=[model])
    assert job.text == "({'slope': 2}, [(12, 'from Python\\n')], 'id', 'dev')"
    refusal = module.run(sql("q", "SELECT * FROM m", m="model"), inputs=[model]).failure
    assert refusal.message == "SQL can read only tables, but “m” holds raw files, not a table."


def test_r_reads_and_writes_files(module, model):
    body = """
        source <- m$fileSystem()
        paths <- function(...) sapply(source$ls(...), function(file) file$path)
        stopifnot(paths() == c("models/2024/fit é.pkl", "notes.txt"), paths("**/*.pkl") == paths()[1])
        stopifnot(paths("*", show_hidden = TRUE) == c("_hidden", "notes.txt"), paths(regex = "n.*") == "notes.txt")
        fs <- new.output()$fileSystem()
        saveRDS(lm(dist ~ speed, cars), fs$get_path("deep/fit.rds", "w"))
        fs$upload(source$get_path("notes.txt"), "copy.txt")
        writeLines(c(readLines(source$open("notes.txt")), "from R"), fs$open("notes.txt", "w"))
    """
    written = [module.run(r(body, m="model"), inputs=[model], save=True).as_raw_input("w")]
    assert written[0].raw_names == ("copy.txt", "deep/fit.rds", "notes.txt")
    assert written[0].files[2].read_text() == "from Python\nfrom R\n"
    reader = r("round(coef(readRDS(w$fileSystem()$get_path('deep/fit.rds')))[[2]], 2)", w="w:transform")
    assert module.run(reader, inputs=written).text == "[1] 3.93"


def test_a_table_passes_through_transform_inputs_and_outputs(module):
    inputs = [module.dataset("t", pa.table({"n": [1, 2]}))]
    in_python = node("Transforms.get_output().write_dataframe(t.dataframe())\nreturn spark.range(9)", t="t:transform")
    in_r = r("new.output()$write.data.frame(t$data.frame())\ncars", t="t:transform")
    for writer in (in_python, in_r):
        saved = module.run(writer, inputs=inputs, save=True).saved
        assert (saved.schema.types, saved.to_pydict()) == ([pa.int64()], {"n": [1, 2]})


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("fs.open('../out', 'w')", "not a path inside the dataset"),
        ("fs.open('a\\nb', 'w')", "can't be printed"),
        ("fs.open('d/' * 20 + 'f', 'w')", "more than 20 parts"),
        ("os.symlink(here.parent, here / 'link')", "link is not a plain file"),
        ("os.mkfifo(here / 'pipe')", "pipe is not a plain file"),
        ("fs.open('sparse', 'wb').truncate(10**11)", "larger than 50 GB"),
        ("fs.open('f', 'w'); Transforms.get_output().write_dataframe(spark.range(1))", "wrote both"),
        ("fs.open('f', 'w'); 1 / 0", "ZeroDivisionError"),
        ("m.filesystem().open('notes.txt', 'a')", "can only be read"),
    ],
)
def test_a_refused_write_leaves_nothing(module, model, body, message):
    job = module.run(node(OUTPUT + body, m="model"), inputs=[model], save=True)
    assert message in job.failure.message
    assert not (job.results / "output").exists()


def test_only_saved_nodes_have_files(module):
    writer = python("writer", "def writer():\n    Transforms.get_output()")
    failure = module.run(writer, node("pass", w="writer"), save=True).failure
    assert (failure.step, failure.line) == ("writer", 2)
    assert failure.message.startswith("Only a node that is saved as a dataset")
    unsaved = module.run(sql("t", "SELECT 1"), r("t$fileSystem()", t="t:transform")).failure
    assert (unsaved.message.partition(",")[0], unsaved.line) == ("“t” is not saved as a dataset", 2)
