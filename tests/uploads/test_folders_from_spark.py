"""What Spark writes, zipped, is read as Spark reads it."""

import gzip
import io
import zipfile
from datetime import date

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from common.errors import Refused
from file_readers.options import Question
from tests.support.workbooks import Folder

WRITER = r"""
def written():
    import pathlib, shutil, tempfile
    import pandas as pd

    root, found = pathlib.Path(tempfile.mkdtemp()), []

    def write(name, frame, **options):
        frame.write.save(str(root / name), **options)
        archive = pathlib.Path(shutil.make_archive(str(root / name), "zip", root, name))
        found.append((name, archive.read_bytes()))

    rows = [(1, '24" monitor', "007", "2024-01-15", "a/b:c %é"), (2, "C:\\dir\\", "7", None, "x")]
    rows.append((3, "a,\\", "7", None, "x"))
    items = spark.createDataFrame(rows, "id long, t string, code string, day string, odd string").repartition(2)
    for form in ("parquet", "csv", "json"):
        write(form, items, format=form, header=True, partitionBy=["code", "day", "odd"])
    write("types", spark.sql('''
        SELECT INTERVAL '1 02:03:04' DAY TO SECOND AS span, INTERVAL '1-2' YEAR TO MONTH AS age,
            'a' COLLATE UTF8_LCASE AS code, array(INTERVAL 1 HOUR) AS spans,
            TIMESTAMP '2024-01-15 10:00' AS instant,
            named_struct('at', TIMESTAMP_NTZ '2024-01-15 10:00') AS clock, 1 AS part
    '''), partitionBy="part")

    session = spark.newSession()
    session.conf.set("spark.sql.parquet.datetimeRebaseModeInWrite", "LEGACY")
    session.conf.set("spark.sql.parquet.int96RebaseModeInWrite", "LEGACY")
    for zone, stored in [("UTC", "INT96"), ("America/Los_Angeles", "INT96"), ("Asia/Kolkata", "TIMESTAMP_MICROS")]:
        session.conf.set("spark.sql.session.timeZone", zone)
        session.conf.set("spark.sql.parquet.outputTimestampType", stored)
        write(zone.rpartition("/")[2], session.sql('''
            SELECT text, date(text) AS day, array(struct(date(text) AS day)) AS nested, timestamp(text) AS instant,
                unix_micros(timestamp(text)) AS micros, to_timestamp_ntz(text) AS clock
            FROM VALUES ('0001-01-01 00:00:00'), ('1500-01-01 12:00:00'), ('1500-03-01 00:00:00'),
                ('1582-10-04 23:59:59'), ('1582-10-15 00:00:00'), ('1890-06-01 00:00:00'), ('2024-01-15 10:00:00')
                AS texts(text)
        '''))
    return pd.DataFrame(found, columns=["name", "archive"])
"""


@pytest.fixture(scope="module")
def written(server):
    folder = Folder(server)
    book = folder.workbook()
    book.python("written", WRITER, saved=True)
    book.succeed("written")
    head = book.state("written")["dataset"]["transaction"]
    response = folder.api.http.get(f"/transactions/{head}/download", params={"format": "parquet"})
    return dict(zip(*pq.read_table(io.BytesIO(response.content)).to_pydict().values(), strict=True))


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.mark.parametrize("form", ["parquet", "csv", "json"])
def test_a_folder_of_parts_is_one_table(read, written, form):
    assert read(written[form], "out.zip", quote="backslash").table.sort_by("id").to_pydict() == {
        "id": [1, 2, 3],
        "t": ['24" monitor', "C:\\dir\\", "a,\\"],
        "code": ["007", "7", "7"],
        "day": [date(2024, 1, 15), None, None],
        "odd": ["a/b:c %é", "x", "x"],
    }


@pytest.mark.parametrize("zone", ["UTC", "Los_Angeles", "Kolkata"])
def test_legacy_dates_and_timestamps_are_those_that_were_written(read, written, zone):
    table = read(written[zone], "out.zip").table
    texts = table["text"].to_pylist()
    assert table["day"].to_pylist() == [date.fromisoformat(text[:10]) for text in texts]
    assert table["nested"].to_pylist() == [[{"day": day}] for day in table["day"].to_pylist()]
    assert table["instant"].cast(pa.int64()).to_pylist() == table["micros"].to_pylist()
    assert table["clock"].type == pa.timestamp("us")
    assert [str(clock) for clock in table["clock"].to_pylist()] == texts


def test_the_types_in_the_footer_reach_a_node(server, written):
    folder = Folder(server)
    dataset = folder.upload("types", "out.zip", written["types"])
    folder.upload("types", "out.zip", written["types"], append=True)
    book = folder.workbook()
    book.import_dataset("types", dataset)
    shown = "string(span), string(age), string(spans), typeof(instant), typeof(clock.at), part, code = 'A'"
    book.sql("shown", f"SELECT concat_ws('|', {shown}) AS text FROM types")
    book.succeed("shown")
    expected = (
        "INTERVAL '1 02:03:04' DAY TO SECOND|INTERVAL '1-2' YEAR TO MONTH|[INTERVAL '01' HOUR]"
        "|timestamp|timestamp_ntz|1|true"
    )
    assert book.rows("shown") == [[expected]] * 2


def test_parts_may_be_empty_packed_or_lack_fields(read):
    files = {
        "part-00000.json": "",
        "part-00001.json.gz": gzip.compress(b'{"u": [{"a": 1}]}\n'),
        "part-00002.json": '{"n": 5, "u": [{"b": true}]}\n',
        "_SUCCESS": "",
        "_temporary/0/part-00003.json": '{"n": 6}\n',
    }
    assert read(zipped(files), "out.zip").columns == {
        "u": [[{"a": 1, "b": None}], [{"a": None, "b": True}]],
        "n": [None, 5],
    }


def test_what_is_unclear_about_parts_is_asked(read):
    files = {"a/part-00000.csv": "w,x\ny,z\n", "a/part-00001.csv": ",q\n", "b/part-00000.csv": 'x\n"\\\\"\n'}
    for options, option in [({}, "member"), ({"member": "a/"}, "header_line"), ({"member": "b/"}, "quote")]:
        with pytest.raises(Question) as asked:
            read(zipped(files), "out.zip", **options)
        assert asked.value.option == option
    assert read(zipped(files), "out.zip", member="a/", header_line=0).columns == {
        "column_1": ["w", "y", None],
        "column_2": ["x", "z", "q"],
    }
    assert read(zipped(files), "out.zip", member="a/part-00000.csv").columns == {"w": ["y"], "x": ["z"]}


@pytest.mark.parametrize(
    ("other", "content", "cause"),
    [
        ("part-1.parquet", pd.DataFrame({"n": ["a"]}).to_parquet(), "'n' has another type in 'part-1.parquet'"),
        ("part-1.parquet", b"cut", "part-1.parquet: This is not a readable Parquet file"),
        ("_delta_log/0.json", b"{}", "keeps files of deleted rows"),
    ],
    ids=["types", "damage", "delta"],
)
def test_parts_that_make_no_table_are_refused(read, other, content, cause):
    with pytest.raises(Refused, match=cause):
        read(zipped({"part-0.parquet": pd.DataFrame({"n": [1]}).to_parquet(), other: content}), "out.zip")
