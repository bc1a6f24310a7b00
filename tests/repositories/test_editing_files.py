"""Files are edited through the API, and real git reads the result."""

import pytest

from catalog import resources
from live import changes
from repositories import branching, git, hosting, targets, trees
from repositories.transport import pushing
from tests.support.git import GitFolder
from tests.support.open_pages import client_of, committing

LINES = "one\ntwo\nthree\nfour\n"


class Repository:
    def __init__(self, user):
        self.user, self.client = user, client_of(user)
        self.id = hosting.create_repository(user, "code", resources.create_project(user, "P").pk).pk
        self.target, self.git = targets.by_id(user, self.id), GitFolder(hosting.folder_of(self.id))
        self.start = self.others({"a.py": LINES, "retail/b.py": LINES})

    def tip(self):
        return self.target.branches()["master"]

    def others(self, files):
        return self.target.commit(files, "Theirs", branch="master", base="master", tip=self.tip(), replace=False)

    def send(self, old_path, path, text=None, status=200, **more):
        body = {"base": self.start, "message": "Mine", "branch": "master", **more}
        body |= {"old_path": old_path, "path": path, "text": text}
        before = self.target.branches()
        answer = self.client.post(f"/api/repositories/{self.id}/commits", body, "application/json")
        assert answer.status_code == status, answer.text
        assert status == 200 or self.target.branches() == before
        return answer.json()

    def text(self, path, branch="master"):
        with hosting.reading(self.user, self.id) as opened:
            return opened.content(opened.files(opened.tip(branch))[path.encode()].blob).decode()


@pytest.fixture
def repository(ada):
    return Repository(ada)


def test_a_file_is_added_edited_moved_and_deleted(repository):
    made = {"id": repository.start}
    for edit in [
        (None, "retail/__init__.py"),
        ("retail/__init__.py", "retail/__init__.py", "VAT = 0.2\n"),
        ("retail/__init__.py", "shop/größe.py"),
        ("retail/b.py", "Retail/B.py"),
        ("a.py", "a.py/inner.py"),
        ("README.md", None),
    ]:
        made = repository.send(*edit, base=made["id"])
    assert sorted(repository.target.files("master")) == ["Retail/B.py", "a.py/inner.py", "shop/größe.py"]
    assert repository.text("shop/größe.py") == "VAT = 0.2\n"
    assert repository.git("log", "--format=%an %s", f"{repository.start}..").split("\n") == ["ada Mine"] * 6
    repository.git("fsck", "--strict")


def test_modes_endings_and_odd_files_survive_and_only_text_is_edited(repository, tmp_path):
    clone = GitFolder.clone(repository.git.folder, tmp_path / "clone")
    clone.write({"run.sh": "\ufeffone\r\ntwo\r\nthree", "odd\\name": "", "latin": b"caf\xe9", "logo": b"\0"})
    (clone.folder / "run.sh").chmod(0o755)
    (clone.folder / "link").symlink_to("a.py")
    repository.start = clone.commit({"huge": "x" * (trees.MAX_TEXT_BYTES + 1)})
    clone("push")

    repository.send("run.sh", "run.sh", "\ufeff1\r\ntwo\r\nthree")
    repository.send("run.sh", "bin/run", "\ufeffone\r\ntwo\r\n3")
    assert repository.text("bin/run") == "\ufeff1\r\ntwo\r\n3"
    assert repository.git("ls-tree", "master", "bin/run").startswith("100755")
    repository.send("odd\\\\name", "odd\\\\name", "x")
    assert repository.text("odd\\name") == "x"
    assert "only in a clone" in repository.send("link", "link", "x", 400)["detail"]
    assert "both a file and a folder" in repository.send(None, "link/x", "x", 400)["detail"]
    for path, cause in {"latin": "not in UTF-8", "logo": "binary", "huge": "over 1 MB"}.items():
        blob = clone("rev-parse", f"HEAD:{path}")
        shown = repository.client.get(f"/api/repositories/{repository.id}/blobs/{blob}").json()
        assert cause in shown["cannot_edit"] == repository.send(path, path, "x", 400)["detail"]
        repository.send(path, f"old/{path}")
        assert repository.git("rev-parse", f"master:old/{path}") == blob


def test_what_a_clone_could_not_hold_is_refused(repository):
    repository.start = repository.others({"café.py": ""})
    for path, status, cause in [
        ("../out", 400, "named '..'"),
        ("a/.GIT/config", 400, "named '.GIT'"),
        ("git~1/config", 400, "can't be a path"),
        ("/a", 400, "a slash needs a name"),
        ("folder/", 400, "a slash needs a name"),
        ("a\0b", 400, "can't be a path"),
        ("a\\b", 400, "backslash"),
        ("a\nb", 400, "invisible"),
        ("a /b", 400, "with a space"),
        ("é" * 128, 400, "at most 255 bytes"),
        ("a/" * 50 + "a", 400, "at most 50 parts"),
        ("/".join(["a" * 205] * 5), 400, "1024 bytes"),
        ("retail", 400, "both a file and a folder"),
        ("a.py/b", 400, "both a file and a folder"),
        ("a.py", 409, "already a file at a.py"),
        ("A.py", 409, "already a.py, which some computers can't tell from A.py"),
        ("Retail/c.py", 409, "already retail,"),
        ("cafe\u0301.py", 409, "can't tell from"),
    ]:
        for old_path in (None, "README.md"):
            assert cause in repository.send(old_path, path, "x", status)["detail"], path


def test_other_bad_edits_are_refused_with_their_cause(repository, monkeypatch):
    for edit, more, cause in [
        ((None, None, None, 400), {}, "needs a path"),
        (("a.py", None, "text", 400), {}, "needs a path"),
        (("a.py", "a.py", "\0", 400), {}, "NUL"),
        ((None, "new", "é" * (trees.MAX_TEXT_BYTES // 2 + 1), 400), {}, "over 1 MB"),
        (("retail", "shop", None, 404), {}, "no file at retail"),
        ((None, "new", "", 400), {"message": " "}, "needs a message"),
        ((None, "new", "", 404), {"base": "master"}, "no such commit"),
        ((None, "new", "", 404), {"branch": "gone"}, "no branch named gone"),
        ((None, "new", "", 409), {"branch": "Master", "is_new_branch": True}, "already has master"),
        ((None, "new", "", 400), {"branch": "two words", "is_new_branch": True}, "can't name a git branch"),
    ]:
        assert cause in repository.send(*edit, **more)["detail"]
    monkeypatch.setattr(git, "MAX_REFS", 1)
    assert "1 branches" in repository.send(None, "new", "", 400, branch="side", is_new_branch=True)["detail"]
    monkeypatch.setattr(trees, "MAX_ENTRIES", 5)
    assert "5 files and folders" in repository.send(None, "new/file", "", 400)["detail"]
    repository.send(None, "new", "")


def test_changes_to_other_files_and_lines_are_merged_also_into_a_rename(repository):
    theirs = repository.others({"a.py": LINES.replace("one", "1"), "retail/b.py": None, "c.py": ""})
    assert repository.send("a.py", "a.py", LINES.replace("four", "4"))["parents"] == [theirs]
    # A change that the branch has already makes no commit.
    tip = repository.tip()
    assert repository.send("a.py", "a.py", LINES.replace("four", "4"))["id"] == tip
    assert repository.send("retail/b.py", None)["id"] == tip
    repository.send("a.py", "moved.py")
    assert repository.git.files() == ["README.md", "c.py", "moved.py"]
    assert repository.text("moved.py") == "1\ntwo\nthree\n4\n"


def test_a_clash_gives_both_texts_and_is_settled_or_put_on_a_branch(repository):
    tip, mine = repository.others({"a.py": "1\ntwo\ntheirs\nfour\n"}), "one\ntwo\nmine\nfour\nfive\n"
    refusal = repository.send("a.py", "a.py", mine, 409)
    assert "the same lines of a.py" in refusal["detail"]
    texts = {side: f"1\ntwo\n{side}\nfour\nfive\n" for side in ("theirs", "mine")}
    assert refusal["clash"] == {"base": tip, "old_path": "a.py", **texts}

    assert repository.send("a.py", "a.py", mine, branch="side", is_new_branch=True)["parents"] == [repository.start]
    assert (repository.text("a.py", "side"), repository.tip()) == (mine, tip)
    repository.send("a.py", "a.py", texts["mine"], base=tip)
    assert repository.text("a.py") == texts["mine"]


def test_nobodys_file_is_overwritten_deleted_or_brought_back_unseen(repository):
    theirs = {"a.py": None, "retail/b.py": "changed\n", "new.py": "theirs\n", "empty.py": "", "README.md": b"\xff"}
    tip = repository.others(theirs)
    gone = {"base": tip, "old_path": None, "theirs": None, "mine": "mine\n"}
    assert repository.send("a.py", "a.py", "mine\n", 409)["clash"] == gone
    assert repository.send(None, "new.py", "mine\n", 409)["clash"] == gone | {
        "old_path": "new.py",
        "theirs": "theirs\n",
    }
    assert "deleted or renamed" in repository.send("a.py", "z.py", None, 409)["detail"]
    assert "not deleted" in repository.send("retail/b.py", None, None, 409)["detail"]
    assert "already a file" in repository.send("retail/b.py", "new.py", None, 409)["detail"]
    assert "can't be edited here" in repository.send("README.md", "README.md", "mine", 409)["detail"]
    repository.send(None, "empty.py", "mine\n")
    assert repository.text("empty.py") == "mine\n"


def test_each_way_to_move_a_branch_wakes_only_those_who_read_that_repository(repository, ada):
    with committing():
        other = hosting.create_repository(ada, "other", resources.home_of(ada).pk).pk

    def reading(repository_id):
        reads = changes.Reads(about=["a workbook"])
        with changes.tracking(reads), git.Git(hosting.folder_of(repository_id)) as opened:
            opened.tip("master")
        return reads

    def merge():
        branching.merge(ada, repository.id, "side", repository.target.branches()["side"], repository.tip())

    def push():
        command = f"{'0' * 40} {repository.tip()} refs/heads/pushed".encode()
        assert b"ok refs/heads/pushed" in pushing.push(ada, repository.id, b"%04x%s0000" % (len(command) + 4, command))

    for move in [
        lambda: repository.others({"exported.py": ""}),
        lambda: repository.send(None, "edited.py", ""),
        lambda: branching.revert(ada, repository.id, repository.tip(), "master", repository.tip()),
        lambda: repository.send(None, "side.py", "", branch="side", is_new_branch=True),
        merge,
        push,
        lambda: branching.delete_branch(ada, repository.id, "pushed", repository.tip()),
    ]:
        its, others = reading(repository.id), reading(other)
        with committing():
            move()
        assert its.changed() and not others.changed()
