import json

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError

from builds.models import Build
from catalog import resources, sharing, trash
from catalog.permissions import Role
from tests.support.commands import call_command
from tests.support.stepping import function

CHANGES = {
    "the code of a skipped dataset": lambda shop: shop.up.type("clean", function("clean", "src * 2", "src")),
    "the code of a planned dataset": lambda shop: shop.down.type("total", function("total", "clean + 3", "clean")),
    "an upload": lambda shop: shop.new_source(20),
    "an input that was rebuilt": lambda shop: (shop.new_source(20), shop.build("clean")),
}


def plan_id(shop):
    shop.api("post", "/builds/plan", shop.request("total"))
    return shop.response.get("Flintbook-Plan")


@pytest.mark.parametrize("change", CHANGES)
def test_a_plan_that_no_longer_holds_builds_nothing(shop, change):
    shop.down.type("total", function("total", "clean + 2", "clean"))
    seen = plan_id(shop)
    CHANGES[change](shop)
    builds = Build.objects.count()
    assert shop.api("post", f"/builds?plan={seen}", shop.request("total"), status=409)["new_plan"]
    assert Build.objects.count() == builds
    shop.api("post", f"/builds?plan={plan_id(shop)}", shop.request("total"))


def test_a_plan_holds_through_what_changes_no_result(shop):
    shop.down.type("total", function("total", "clean + 2", "clean"))
    seen = plan_id(shop)
    shop.new_source(10)
    shop.node(shop.up, "other", "src", "src")
    shop.api("post", f"/builds?plan={seen}", shop.request("total"))


def test_the_command_builds_only_the_plan_that_it_is_given(shop):
    seen = json.loads(call_command("build", "/P/total", "--dry-run", "--json", "--user", "ada"))["plan"]
    shop.new_source(20)
    with pytest.raises(CommandError, match="changed since this plan"):
        call_command("build", "/P/total", "--plan", seen, "--user", "ada")


@pytest.fixture
def broken(shop):
    """The source is 0, and `ratio` divides by it, through `clean`."""
    shop.node(shop.up, "ratio", "100 // clean", "clean")
    shop.node(shop.up, "share", "ratio + clean", "ratio", "clean")
    shop.new_source(0)
    return shop


def failed(shop, way, **options):
    if way == "build":
        return shop.build("share", **options)
    run = shop.api("post", f"/workbooks/{shop.up.id}/runs", {"scope": "all"})["build"]
    shop.work()
    return run


def retried(shop, build):
    again = shop.api("post", f"/builds/{build}/retry")["id"]
    shop.work()
    return shop.statuses(again)


@pytest.mark.parametrize("way", ["build", "run"])
def test_a_retry_takes_in_a_source_that_was_corrected(broken, way):
    build = failed(broken, way)
    assert broken.statuses(build) == {"clean": "succeeded", "ratio": "failed", "share": "aborted"}
    broken.new_source(5)
    assert retried(broken, build) == dict.fromkeys(["clean", "ratio", "share"], "succeeded")
    assert broken.number("share") == 25


@pytest.mark.parametrize("way", ["build", "run"])
def test_a_retry_goes_on_without_a_node_that_was_deleted(broken, way):
    build = failed(broken, way)
    broken.up.edit("delete", ids=["share"])
    trash.trash(broken.ada, [broken.ids["share"]])
    broken.up.type("ratio", function("ratio", "clean + 7", "clean"))
    assert retried(broken, build)["ratio"] == "succeeded"
    assert broken.number("ratio") == 7


def test_a_retry_leaves_out_what_the_build_left_out_and_forces_only_what_it_left(broken):
    build = failed(broken, "build", force=True)
    assert retried(broken, build) == {"clean": "skipped", "ratio": "failed", "share": "aborted"}
    alone = broken.build("ratio", strategy="selected")
    broken.new_source(5)
    assert retried(broken, alone) == {"ratio": "failed"}


def test_a_viewer_is_offered_neither_retry_nor_cancel(broken):
    build, viewer = failed(broken, "build"), User.objects.create_user("viewer")
    sharing.set_role(broken.ada, resources.resolve(broken.ada, "/P"), viewer, Role.VIEWER)
    seen = [broken.api("get", f"/builds/{build}/timeline", user=user) for user in (broken.ada, viewer)]
    assert [(each["may_retry"], each["may_cancel"]) for each in seen] == [(True, True), (False, False)]
