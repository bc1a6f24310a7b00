"""This program answers completion and hover requests, a JSON line each. It is sandboxed, since Jedi reads files."""

import importlib
import json
import os
import signal
import sys
from pathlib import Path
from typing import Any

import jedi

from runtime import shared_code

MAX_COMPLETIONS = 1000
# Working out a signature is slow, so only a short list gets them.
MAX_DETAILED = 12
MAX_TEXT = 6000


def complete(script: jedi.Script, line: int, column: int) -> list[dict[str, str]]:
    # Private names are offered only once their underscore is typed, and file names never.
    found = [
        each
        for each in script.complete(line, column)
        if each.type != "path" and (each.get_completion_prefix_length() or not each.name.startswith("_"))
    ][:MAX_COMPLETIONS]
    detailed = len(found) <= MAX_DETAILED
    return [
        {
            "label": each.name,
            "kind": each.type,
            "detail": _signature(each) if detailed and each.type == "function" else "",
        }
        for each in found
    ]


def hover(script: jedi.Script, line: int, column: int) -> dict[str, str] | None:
    for name in script.help(line, column):
        if name.type == "keyword":
            return None
        if name.type in ("param", "statement", "instance"):
            values = script.infer(line, column)
            if not values:
                return None
            if values[0].type == "instance":
                return {"signature": f"{name.name}: {values[0].name}", "doc": _doc(values[0])}
            name = values[0]
        return {"signature": _signature(name) or f"{name.type} {name.name}", "doc": _doc(name)}
    return None


def _signature(name: Any) -> str:
    signatures = name.get_signatures()
    return signatures[0].to_string()[:MAX_TEXT] if signatures else ""


def _doc(name: Any) -> str:
    return name.docstring(raw=True)[:MAX_TEXT]


def main() -> None:
    # Whatever a library prints must not pass for a reply.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    environment = jedi.InterpreterEnvironment()
    for text in sys.stdin:
        request = json.loads(text)
        # Should the server be gone, nothing else would end a request that hangs.
        signal.alarm(request["seconds"])
        # The server may have replaced the shared code since the last request.
        importlib.invalidate_caches()
        paths = shared_code.import_paths(request["shared_code"])
        project = jedi.Project(Path.home(), smart_sys_path=False, added_sys_path=paths)
        try:
            script = jedi.Script(request["source"], project=project, environment=environment)
            reply = {"complete": complete, "hover": hover}[request["action"]](
                script, request["line"], request["column"]
            )
        except Exception:  # Jedi fails on some odd code, and no help is the right answer then.
            reply = None
        signal.alarm(0)
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main()
