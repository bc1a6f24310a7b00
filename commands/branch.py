"""Creates a branch from --branch, protects it, previews or makes its merge with its parent, or deletes it."""

import sys
from argparse import ArgumentParser, Namespace

from commands.client.api import Api, Failed
from commands.client.waiting import Waiter
from common.errors import Refused
from common.report import Report

ACTIONS = ["create", "protect", "unprotect", "preview", "merge", "update", "delete"]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("workbook", metavar="WORKBOOK")
    parser.add_argument("action", choices=ACTIONS)
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("--allow-run", action="store_true", help="with protect: leave Run on")
    parser.add_argument("--dry-run", action="store_true", help="with delete: only say what depends on it")
    parser.add_argument("--from-parent", action="store_true", help="with preview: of an update, not of a merge")
    parser.add_argument("--reviewed", metavar="VERSION", help="with merge or update: only what preview showed")
    parser.add_argument("--anyway", action="store_true", help="with merge or update: although a node failed")
    parser.add_argument("--run-outside", action="store_true", help="also run the nodes that reach outside")


def perform(api: Api, options: Namespace) -> Report:
    workbook = f"/workbooks/{api.find(options.workbook, 'workbook')['id']}"
    action, name = options.action, options.name
    if options.dry_run and action != "delete":
        raise Refused("--dry-run goes with delete. A merge is tried with preview.")
    if action == "create":
        api.post(f"{workbook}/branches", {"name": name}, branch=options.branch)
        return Report({"branch": name, "parent": options.branch}, f"Created {name} from {options.branch}.")
    if action == "delete":
        return _delete(api, workbook, name, dry_run=options.dry_run)
    if action in ("protect", "unprotect"):
        protected = action == "protect"
        api.call(
            "PUT", f"{workbook}/protection", {"protected": protected, "allows_runs": options.allow_run}, branch=name
        )
        return Report({"branch": name, "protected": protected}, f"{name} is {action}ed.")
    if action == "preview":
        return _preview(api, workbook, name, into_parent=not options.from_parent, run_outside=options.run_outside)
    return _merge(api, workbook, name, options)


def _delete(api: Api, workbook: str, name: str, *, dry_run: bool) -> Report:
    found = api.get(f"{workbook}/branch-readers", branch=name)
    if not dry_run:
        api.call("DELETE", f"{workbook}/branches", branch=name)
    lines = found["lines"]
    text = [f"{'Would delete' if dry_run else 'Deleted'} {name}.", *["What depends on it:"] * bool(lines), *lines]
    return Report({"branch": name, "readers": found["readers"]}, "\n".join(text))


def _preview(api: Api, workbook: str, name: str, *, into_parent: bool, run_outside: bool) -> Report:
    request = {"into_parent": into_parent, "run_outside": run_outside}
    with Waiter(api) as waiter:
        started = api.post(f"{workbook}/preview-and-run", request, branch=name)
        build = _apart_from_tests(api, waiter.wait_for(started["build"]))
    if not _tell_of_stops(build):
        _require_done(build, may_fail=True)
    return Report(**api.get(f"/merges/{started['merge']}/report"))


def _merge(api: Api, workbook: str, name: str, options: Namespace) -> Report:
    into_parent = options.action == "merge"
    request = {"into_parent": into_parent, "reviewed": options.reviewed, "anyway": options.anyway}
    request["run_outside"] = options.run_outside
    preview = f"`branch WORKBOOK preview {name}{'' if into_parent else ' --from-parent'}`"
    try:
        with Waiter(api) as waiter:
            answer = api.post(f"{workbook}/merge-now", request, branch=name)
            if answer["build"] is not None:
                build = _apart_from_tests(api, waiter.wait_for(answer["build"]))
                _tell_of_stops(build)
                _require_done(build, may_fail=options.anyway)
                answer = api.post(f"{workbook}/merge-now", request | {"revision": answer["revision"]}, branch=name)
    except Refused as refusal:
        if refusal.extra.get("unseen"):
            raise Refused(f"{refusal}\n{preview} shows it as it is now, and gives the value for --reviewed.") from None
        if refusal.extra.get("failing"):
            raise Refused(f"{refusal}\n{preview} runs it again, and --anyway merges it as it is.") from None
        if refusal.extra.get("outside"):
            raise Refused(f"{refusal}\n--run-outside agrees to that.") from None
        raise
    return Report(**answer["report"])


def _apart_from_tests(api: Api, build: Report) -> Report:
    """Shows how the build's tests failed. That is no failure of the build, since the merge then refuses by itself."""
    tests = Report(**api.get(f"/builds/{build.value['id']}/test-report")) if build.failed else None
    if not (tests and tests.failed):
        return build
    print(tests.text, file=sys.stderr)
    own = {test["job"] for test in tests.value["tests"]}
    failed = any(job["status"] == "failed" and job["id"] not in own for job in build.value["jobs"])
    return Report(build.value, build.text, failed=failed)


def _tell_of_stops(build: Report) -> bool:
    """Shows which jobs were stopped at a connection. Any other job that is canceled as it runs has no error."""
    stopped = [job for job in build.value["jobs"] if job["status"] == "canceled" and job["startedAt"] and job["error"]]
    for job in stopped:
        print(f"{job['name']}: {job['error']} --run-outside agrees to that.", file=sys.stderr)
    return bool(stopped)


def _require_done(build: Report, *, may_fail: bool) -> None:
    if build.value["status"] == "canceled" or (build.failed and not may_fail):
        raise Failed(f"{build.text} Nothing was merged.")
    if build.failed:
        print(build.text, file=sys.stderr)
