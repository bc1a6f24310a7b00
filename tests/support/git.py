"""The real git client, with none of this machine's configuration."""

import os
import subprocess
from pathlib import Path

ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "LC_ALL": "C",
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_TERMINAL_PROMPT": "0",
    **{f"GIT_{role}_NAME": "Grace" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "grace@example.org" for role in ("AUTHOR", "COMMITTER")},
}


class GitFolder:
    def __init__(self, folder):
        self.folder = Path(folder)

    @classmethod
    def clone(cls, url, folder, *options):
        cls(Path(folder).parent)("clone", *options, url, folder)
        return cls(folder)

    def __call__(self, *arguments, fails=False, input=None):
        """What git printed: its output, or with `fails` its complaint."""
        command = ["git", *map(str, arguments)]
        done = subprocess.run(command, cwd=self.folder, env=ENVIRONMENT, input=input, capture_output=True)
        assert bool(done.returncode) == fails, done.stderr.decode(errors="replace")
        return (done.stderr if fails else done.stdout).decode(errors="replace").strip()

    def write(self, files):
        for name, content in files.items():
            (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)

    def commit(self, files, message="Change"):
        self.write(files)
        self("add", "--all")
        self("commit", "--allow-empty", "-m", message)
        return self("rev-parse", "HEAD")

    def empty_commits(self, branch, count, parent):
        """Many at once. The last is called `Commit <count>`."""
        records = (
            f"commit refs/heads/{branch}\ncommitter Grace <grace@example.org> {2_000_000_000 + number} +0000\n"
            f"data <<END\nCommit {number}\nEND\n" + (f"from {parent}\n" if number == 1 else "")
            for number in range(1, count + 1)
        )
        self("fast-import", "--quiet", input="".join(records).encode())

    def files(self, branch="HEAD"):
        return self("ls-tree", "-r", "--name-only", branch).split("\n")
