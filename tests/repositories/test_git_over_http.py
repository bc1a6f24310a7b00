"""The real git client against the real server."""

import os
import random
from urllib.parse import urlencode

import httpx
import pytest

from tests.support.git import GitFolder

pytestmark = pytest.mark.no_spark


def test_clone_push_and_fetch_with_a_password_or_a_bearer_token(served):
    first = served.clone()
    bearer = f"http.extraHeader=Authorization: Bearer {served.token}"
    second = GitFolder.clone(served.url(None), served.disk / "second", "--config", bearer)
    assert (second.folder / "README.md").read_text() == "# pipeline\n"
    # Past 1 MB, git sends a push with no length. The edits then go as deltas, on this push and on the one before.
    text = random.Random(1).randbytes(1_500_000).hex()
    first.commit({"big": text, **{f"many/{number}": str(number) for number in range(120)}})
    first.commit({"big": text + "more"})
    first("push")
    tip = first.commit({"big": text + "more still"})
    first("tag", "-a", "v1", "-m", "First")
    first("push", "origin", "master", "master:side", "v1")
    # Enough commits of its own for the fetch to take several rounds, which git compresses.
    second.empty_commits("own", 80, second("rev-parse", "HEAD"))
    second("pull", "--ff-only")
    assert second("rev-parse", "HEAD", "origin/side", "v1^{}").split() == [tip] * 3
    first("push", "origin", ":side")
    assert [branch["name"] for branch in served.get()["branches"]] == ["master"]
    served.on_disk("fsck", "--strict")


def test_a_shallow_clone_pulls_pushes_and_deepens(served):
    full = served.clone()
    full.commit({"a": "1"})
    full("push")
    shallow = served.clone("shallow", "--depth=1", "--filter=blob:none")
    assert shallow("rev-list", "--count", "HEAD") == "1"
    full.commit({"a": "2"})
    full("push")
    shallow("pull", "--ff-only")
    shallow.commit({"a": "3"})
    shallow("push")
    shallow("fetch", "--unshallow")
    assert shallow("rev-list", "--count", "origin/master") == "4"


def test_a_shallow_clone_fetches_again_with_a_depth(served):
    full = served.clone()
    full.empty_commits("long", 40, full("rev-parse", "HEAD"))
    full("push", "origin", "long:master")
    shallow = served.clone("shallow", "--depth=1")
    shallow("fetch", "--depth=20")
    full("merge", "long")
    for _ in range(2):
        tip = full.commit({})
        full("push")
        shallow("fetch", "--depth=20")
        assert (shallow("rev-parse", "origin/master"), shallow("rev-list", "--count", "origin/master")) == (tip, "20")
    shallow("fsck", "--strict")


def test_git_follows_the_folders_rights_at_once(served):
    reader, here = served.server.api("bob"), GitFolder(served.disk)
    token = reader.post("/tokens", {"name": "git"})
    url = served.url(token["secret"])

    def share(role):
        served.api.call("PUT", f"/resources/{served.folder}/rights", {"name": "bob", "role": role})

    def complaint(url):
        return here("ls-remote", url, fails=True).split("\n")[0]

    absent = complaint(url.replace(served.id, served.folder))
    assert complaint(url) == absent == "remote: There is no such repository, or you can't view it."
    share("viewer")
    clone = GitFolder.clone(url, served.disk / "clone")
    clone.commit({"a": "1"})
    assert "needs the editor role" in clone("push", fails=True)
    assert httpx.post(f"{url}/git-receive-pack", content=b"0000").status_code == 403
    share("editor")
    served.api.call("PATCH", f"/resources/{served.id}", {"name": "renamed"})
    clone("push")
    served.api.post("/resources/trash", {"ids": [served.id]})
    assert complaint(url) == absent
    served.api.post("/resources/restore", {"ids": [served.id]})
    clone("fetch")
    share(None)
    assert complaint(url) == absent
    assert httpx.post(f"{url}/git-upload-pack", content=b"0000").status_code == 404
    reader.call("DELETE", f"/tokens/{reader.get('/tokens')[0]['id']}")
    assert "Give an API token" in complaint(url)
    cookie = httpx.get(f"{served.url(None)}/info/refs?service=git-upload-pack", cookies=served.server.cookies("admin"))
    assert cookie.status_code == 401


def test_a_refused_push_says_why_and_leaves_nothing(served):
    clone = served.clone()
    first = clone("rev-parse", "HEAD")
    tip = clone.commit({"a": "1"})
    clone("push", "origin", "master", "master:refs/tags/v1")
    before = served.on_disk("count-objects"), served.on_disk("show-ref")

    def tree(*entries):
        return clone("mktree", "--missing", input="".join(f"{entry}\n" for entry in entries).encode())

    def holding(*entries):
        return clone("commit-tree", "-p", tip, "-m", "Odd", tree(*entries)) + ":master"

    def blob(content):
        return "100644 blob " + clone("hash-object", "-w", "--stdin", input=content)

    wide = deep = small = blob(b"x")
    for _ in range(5):
        wide = "040000 tree " + tree(*(f"{wide}\t{name}" for name in "abcdefghij"))
    for _ in range(5):
        deep = "040000 tree " + tree(f"{deep}\t{'n' * 250}")
    for cause, refspec in {
        "rewrite the history of master": f"+{first}:master",
        "default branch": ":master",
        "tag can't be moved": f"+{first}:refs/tags/v1",
        "Only branches and tags": "master:refs/notes/a",
        "rules out master/a": "master:refs/heads/master/a",
        ".GIT can't be a file's name": holding(f"{small}\t.GIT"),
        "holds a name twice": holding(f"{small}\ta", f"{small}\ta.b", f"040000 tree {tree()}\ta"),
        "at most 50,000 files": holding(f"{wide}\ta"),
        "1024 bytes": holding(f"{deep}\ta"),
        "A file can hold at most 32 MB": holding(f"{blob(bytes(33 * 2**20))}\ta"),
        "A push can hold at most 16 MB": holding(f"{blob(random.Random(1).randbytes(17 * 2**20))}\ta"),
    }.items():
        assert cause in clone("push", "origin", refspec, "master:refs/heads/innocent", fails=True)
    assert (served.on_disk("count-objects"), served.on_disk("show-ref")) == before


@pytest.mark.parametrize("service", ["git-upload-pack", "git-receive-pack"])
def test_a_damaged_request_is_refused(served, service):
    tip = served.get()["branches"][0]["tip"]["id"]
    url = f"{served.url(served.token)}/{service}"

    def packet(line):
        return f"{len(line) + 4:04x}{line}0000".encode()

    with httpx.Client() as client:
        for body in (b"zzzz", b"00ffshort", packet("want nothing"), packet(f"want {'1' * 40}")):
            assert client.post(url, content=body).status_code == 400
        assert client.post(url, content=b"0000", headers={"Content-Encoding": "gzip"}).status_code == 400
        if service == "git-receive-pack":
            update = packet(f"{tip} {'1' * 40} refs/heads/master")
            assert "lacks commit 1111" in client.post(url, content=update).text
            assert "damaged" in client.post(url, content=update + b"PACK" + bytes(40)).text
            assert "has just changed" in client.post(url, content=packet(f"{'1' * 40} {tip} refs/heads/master")).text


def test_every_name_and_kind_of_file_can_be_opened(served):
    clone = served.clone()
    names = {
        os.fsdecode(b"caf\xe9"): r"caf\xe9",
        r"caf\xe9": r"caf\\xe9",
        "two\nlines": r"two\x0alines",
        "100% #1?&+.py": "100% #1?&+.py",
        "日本語/<b>.md": "日本語/<b>.md",
    }
    (clone.folder / "link").symlink_to("README.md")
    clone.commit({**names, "binary": b"\0\1", "huge": "x" * (2**20 + 1)})
    clone("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},module")
    clone("commit", "--amend", "--no-edit")
    clone("push")

    def entry(path):
        return served.get("/files?" + urlencode({"at": "master", "path": path}))["entry"]

    for shown in names.values():
        assert served.get(f"/blobs/{entry(shown)['id']}")["text"] == shown
    assert [entry(path)["kind"] for path in ("link", "module", "日本語")] == ["link", "submodule", "folder"]
    binary = served.get(f"/blobs/{entry('binary')['id']}")
    assert (binary["size"], binary["text"], binary["is_binary"]) == (2, None, True)
    huge = served.get(f"/blobs/{entry('huge')['id']}")
    assert (huge["size"], huge["text"], huge["is_binary"]) == (2**20 + 1, None, False)
    download = served.api.http.get(f"/repositories/{served.id}/blobs/{entry('binary')['id']}/download?name=a%0Ab")
    assert (download.content, download.headers["Content-Disposition"]) == (b"\0\1", 'attachment; filename="ab"')
    changed = {change["path"] for change in served.get(f"/commits/{clone('rev-parse', 'HEAD')}")["changes"]}
    assert changed == {*names.values(), "link", "module", "binary", "huge"}
    for missing in (
        f"/blobs/{'1' * 40}",
        "/blobs/x",
        f"/commits/{entry('huge')['id']}",
        "/files?at=master&path=link/a",
    ):
        served.get(missing, status=404)
