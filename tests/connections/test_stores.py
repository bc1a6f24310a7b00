"""A bucket, a web address and a folder give their files and take an export, and say why when they can't."""

import gzip
import os
import socket
from contextlib import ExitStack
from unittest.mock import Mock

import pytest

from common.errors import Refused
from runtime.connectors import file_calls
from runtime.connectors.addresses import parse
from runtime.connectors.file_calls import FileCalls
from runtime.connectors.protocol import Login
from runtime.connectors.stores import bucket as bucket_store
from runtime.connectors.stores import folder as folder_store
from runtime.connectors.stores import web as web_store
from runtime.connectors.stores.store import Unfinished
from tests.support.certificates import Authority
from tests.support.services import free_port
from tests.support.stores import KEY_ID, READER_ID, SECRET, WebServer

NAMES = ["a.csv", "a [1].csv", "b.json", "in/c.csv", "in/2027/d.csv", "inn/e.csv", "_in/f.csv"]
UNFINISHED = ["in/.g.csv", "in/_SUCCESS", "in/h.csv.part", "in/i.TMP", "in/~$j.xlsx"]


@pytest.fixture
def calls(authority):
    def of(url, secret="", trusting=authority):
        return FileCalls(Login(parse(url), secret, str(trusting.file)), Mock(), ExitStack())

    return of


@pytest.fixture
def fetch(tmp_path_factory):
    """Fetches the one file that matches. Gives what was said of it, and its bytes."""

    def of(store, pattern="*", limit=2**20):
        [file], copy = store.match(pattern).files, tmp_path_factory.mktemp("fetched") / "copy"
        [fetched] = store.fetch([(file, copy)], limit)
        return fetched, fetched and copy.read_bytes()

    return of


def names(store, pattern):
    return [file.name for file in store.match(pattern).files]


def refusal(action, *arguments):
    with pytest.raises(Refused) as refused:
        action(*arguments)
    return str(refused.value)


@pytest.mark.parametrize("kind", ["folder", "bucket"])
def test_a_pattern_names_files_within_the_connection(kind, calls, s3, tmp_path):
    bucket = s3.bucket()
    for name in [*(f"drop/{name}" for name in NAMES + UNFINISHED), "dropped/x.csv", "x.csv"]:
        s3.put(bucket, name, "x")
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("x")
    s3.put(bucket, "drop/in/", "")
    store = calls(f"file://{tmp_path}/drop") if kind == "folder" else calls(s3.url(bucket, "drop"), SECRET)

    assert names(store, "*.csv") == ["a [1].csv", "a.csv"]
    assert names(store, "a [1].csv") == ["a [1].csv"]
    assert names(store, "?.*") == ["a.csv", "b.json"]
    assert names(store, "*/*.csv") == ["in/c.csv", "inn/e.csv"]
    assert names(store, "in/**/*.csv") == names(store, "in/**") == ["in/2027/d.csv", "in/c.csv"]
    assert names(store, "**.csv") == ["a [1].csv", "a.csv", "in/2027/d.csv", "in/c.csv", "inn/e.csv"]
    assert (names(store, "_in/*"), names(store, "in/i.TMP"), names(store, "no/*")) == (["_in/f.csv"], ["in/i.TMP"], [])
    assert names(store, "a*") == ["a [1].csv", "a.csv"]
    assert store.match("in/*").left_out == UNFINISHED
    assert [entry.name for entry in store.browse("D.CSV").entries] == ["in/2027/d.csv"]
    for outside in ("../x.csv", "in/../../*", f"{tmp_path}/x.csv", "in//c.csv"):
        assert "within the connection" in refusal(store.match, outside)
        assert "within the connection" in refusal(store.replace, outside, tmp_path / "x.csv", "me")


def test_a_listing_is_paged_from_the_fixed_start_up_to_a_limit(calls, s3, monkeypatch):
    bucket = s3.bucket()
    for number in range(1003):
        s3.put(bucket, f"p/day-{number:04}.csv", "x")
    store = calls(s3.url(bucket, "p"), SECRET)
    s3.requests.clear()
    assert names(store, "day-*.csv") == [f"day-{number:04}.csv" for number in range(1003)]
    assert ["prefix=p%2Fday-&" in target for _, target, _ in s3.requests] == [True, True]
    listing = store.browse("")
    assert (len(listing.entries), listing.has_more) == (1000, True)
    monkeypatch.setattr(file_calls, "MAX_MATCHES", 5)
    assert "More than 5 files match" in refusal(store.match, "day-000*")


def test_a_bucket_names_the_cause(calls, s3, fetch, tmp_path, monkeypatch):
    monkeypatch.setattr(bucket_store, "TRIES", 1)
    bucket = s3.bucket()
    s3.put(bucket, "a.csv", "x")
    assert "TLS is in use" in calls(s3.url(bucket), SECRET).test()
    closed = f"s3://{bucket}?endpoint=https://127.0.0.1:{free_port()}"
    for store, cause in [
        (calls(s3.url(bucket), "not-" + SECRET), "the secret does not belong"),
        (calls(s3.url(bucket, key_id="AKIAOTHER"), SECRET), "no such key id"),
        (calls(s3.url(bucket)), "no secret"),
        (calls(s3.url(bucket, key_id=None)), "Without a key_id"),
        (calls(s3.url("missing"), SECRET), "has no bucket missing"),
        (calls(s3.url(bucket), SECRET, Authority(tmp_path)), "certificate of 127.0.0.1 is not trusted"),
        (calls(closed), "refused the connection"),
    ]:
        assert cause in (said := refusal(store.test)) and SECRET not in said
    reader = calls(s3.url(bucket, key_id=READER_ID), SECRET)
    assert fetch(reader)[1] == b"x"
    (file := tmp_path / "new").write_text("y")
    assert "lacks the right to write a.csv" in refusal(reader.replace, "a.csv", file, "me")


def test_a_bucket_takes_no_login_from_its_surroundings(calls, s3, fetch, tmp_path, monkeypatch):
    (profile := tmp_path / "profile").write_text(
        f"[default]\naws_access_key_id={KEY_ID}\naws_secret_access_key={SECRET}\n"
    )
    surroundings = {
        "AWS_ACCESS_KEY_ID": KEY_ID,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_SHARED_CREDENTIALS_FILE": str(profile),
        "AWS_PROFILE": "missing",
        "AWS_EC2_METADATA_SERVICE_ENDPOINT": s3.endpoint,
        "HTTPS_PROXY": f"http://127.0.0.1:{free_port()}",
    }
    for name, value in surroundings.items():
        monkeypatch.setenv(name, value)
    s3.put(bucket := s3.bucket("public"), "a.csv", "x")
    s3.requests.clear()
    assert fetch(calls(s3.url(bucket, key_id=None)))[1] == b"x"
    assert [key_id for _, _, key_id in s3.requests] == [None, None]


def test_an_upload_that_fails_midway_is_aborted(calls, s3, tmp_path, monkeypatch):
    monkeypatch.setattr(bucket_store, "PART_BYTES", 5 * 2**20)
    s3.put(bucket := s3.bucket(), "a.csv", "old")
    (file := tmp_path / "new").write_bytes(b"x" * 6 * 2**20)
    store = calls(s3.url(bucket), SECRET)
    with monkeypatch.context() as failing:
        failing.setattr(s3, "before", lambda _, target: (400, "QuotaExceeded") if "partNumber=2" in target else None)
        assert "QuotaExceeded" in refusal(store.replace, "a.csv", file, "me")
    assert (s3.get(bucket, "a.csv"), s3.unfinished_uploads(bucket)) == (b"old", 0)
    store.replace("a.csv", file, "me")
    assert s3.get(bucket, "a.csv") == file.read_bytes()


def test_a_web_secret_goes_to_its_own_host_only(calls, web, fetch, authority):
    url = web.serve("/a.csv", "x")
    fetch(calls(url, "token"))
    fetch(calls(url.replace("//", "//ann@"), "pässword"), "any/name")
    fetch(calls(web.serve("/moved", status=302, Location="/a.csv"), "token"))
    assert [login for _, login in web.requests] == ["Bearer token", "Basic YW5uOnDDpHNzd29yZA==", *["Bearer token"] * 2]
    with WebServer(authority) as other:
        away = web.serve("/away", status=307, Location=other.serve("/b.csv", "y"))
        assert fetch(calls(away, "token"))[1] == b"y"
        plain = web.serve("/plain", status=302, Location=other.url.replace("https", "http") + "/b.csv")
        assert "without TLS" in refusal(calls(plain, "token").test)
        assert other.requests == [("/b.csv", None)]


def test_a_web_file_has_the_format_of_its_name_or_else_of_its_headers(calls, web, fetch):
    named = {"Content_Disposition": 'attachment; filename="day.tsv"', "Content_Type": "application/json"}
    for path, headers, read_as in [
        ("/a.csv.gz", named, "a.csv.gz"),
        ("/export.php", named, "day.tsv"),
        ("/export", {"Content_Type": "application/json; charset=utf-8"}, "file.json"),
        ("/export.php", {}, "file"),
    ]:
        assert fetch(calls(web.serve(path, gzip.compress(b"x"), **headers) + "?as=b.json"))[0].read_as == read_as


def test_a_web_address_names_the_cause_and_never_its_query(calls, web, fetch, tmp_path, monkeypatch):
    for url, cause in [
        (web.serve("/login", status=401), "refused the login"),
        (web.serve("/right", status=403), "no right"),
        (web.url + "/missing", "no file at this address"),
        (web.serve("/loop", status=302, Location="/loop?key=hush"), "more than 10 times"),
        (web.serve("/page.csv", "\n<!DOCTYPE html><p>Sign in"), "sent a web page"),
        (web.serve("/cut.csv", "a\n1\n", Content_Length=99), "cut off"),
        (web.serve("/large.csv", "x" * (2**20 + 1)), "larger than the limit of 1 MB"),
        (f"https://127.0.0.1:{free_port()}/a.csv", "refused the connection"),
    ]:
        assert cause in (said := refusal(fetch, calls(url + "?key=hush", "hush"))) and "hush" not in said
    assert "is not trusted" in refusal(calls(web.serve("/a.csv", "x"), "", Authority(tmp_path)).test)
    assert "hush" not in calls(web.url + "/a.csv?key=hush").test()
    assert "hush" not in refusal(calls(web.url + "/a.csv", "hush\nhush").test)
    monkeypatch.setattr(web_store, "CONNECT_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert "did not answer in time" in refusal(calls(f"https://127.0.0.1:{silent.getsockname()[1]}/a.csv").test)


def test_a_folder_follows_no_link_and_opens_no_pipe(calls, tmp_path):
    (drop := tmp_path / "drop").mkdir()
    (outside := tmp_path / "outside.csv").write_text("x")
    (drop / "link.csv").symlink_to(outside)
    (drop / "up").symlink_to(tmp_path)
    os.mkfifo(drop / "pipe.csv")
    (drop / os.fsdecode(b"caf\xe9.csv")).touch()
    store = calls(f"file://{drop}")
    matches = store.match("**.csv")
    assert (matches.files, matches.left_out) == ([], ["caf?.csv", "link.csv", "pipe.csv"])
    assert "Links are not followed" in refusal(store.match, "up/*.csv")
    assert "Links are not followed" in refusal(store.replace, "up/new.csv", outside, "me")
    assert "not replaced" in refusal(store.replace, "link.csv", outside, "me")
    assert "There is no folder" in refusal(calls(f"file://{tmp_path}/missing").test)


def test_a_file_that_is_being_written_is_not_fetched(calls, fetch, tmp_path, monkeypatch):
    monkeypatch.setattr(folder_store, "QUIET_SECONDS", 0.05)
    store, file = calls(f"file://{tmp_path}"), tmp_path / "a.csv"
    with file.open("w") as writing:
        print("x", file=writing, flush=True)
        assert fetch(store) == (None, None)
    assert fetch(store)[1] == b"x\n"

    # This writer closes the file after each line, and writes one during the look.
    with monkeypatch.context() as looking:
        looking.setattr(folder_store.time, "sleep", lambda _: file.write_text("x\ny\n"))
        assert fetch(store) == (None, None)

    [listed] = store.match("*").files
    with pytest.raises(Unfinished), folder_store.Folder(store._login).opened(listed) as opened:
        assert list(opened.chunks) == [b"x\ny\n"]
        file.write_text("x\ny\nz\n")
