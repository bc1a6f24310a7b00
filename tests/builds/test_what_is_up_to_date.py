"""One answer, on every screen, to which version a branch reads and whether that is out of date."""

from django.core.management.sql import emit_post_migrate_signal
from django.db.migrations import Migration

from builds.models import JobSpec
from catalog import trash
from tests.support.commands import call_command
from tests.support.stepping import function
from workbook.branching import branches


def page_says_stale(shop, name, branch="master"):
    fallbacks = shop.api("get", f"/datasets/{shop.ids[name]}/build", {"branch": branch})["fallbacks"]
    return bool(
        shop.api("post", f"/lineage/datasets/{shop.ids[name]}/reasons", {"branch": branch, "fallbacks": fallbacks})
    )


def test_a_branch_never_gets_the_numbers_of_its_parents_later_code(shop):
    for book in (shop.up, shop.down):
        branches.create(shop.ada, book.id, "master", "rel")
    shop.up.type("clean", function("clean", "src * 100", "src"))
    shop.build("total")
    shop.build("total", branch="rel", fallbacks=["master"])
    assert (shop.number("total"), shop.number("total", "rel")) == (1001, 11)
    on_page = shop.api("get", f"/datasets/{shop.ids['clean']}", {"branch": "rel"})["head"]["id"]
    shown = [shop.states(book, "rel")["clean"] for book in (shop.up, shop.down)]
    assert [(state["dataset"]["transaction"], state["stale"]) for state in shown] == [(on_page, [])] * 2


def test_a_workbook_shows_that_an_import_is_out_of_date(shop):
    assert shop.states(shop.down)["total"]["stale"] == []
    shop.up.type("clean", function("clean", "src * 100", "src"))
    states = shop.states(shop.down)
    assert states["total"]["stale"] == ["clean is out of date."] and page_says_stale(shop, "total")
    assert "needs a build" in states["clean"]["stale"][0]
    shop.build("total")
    assert [state["stale"] for state in shop.states(shop.down).values()] == [[], []]


def test_nothing_is_up_to_date_while_its_dataset_or_an_input_is_in_the_trash(shop):
    trash.trash(shop.ada, [shop.ids["clean"]])
    assert shop.states(shop.up)["clean"]["stale"] == ["Its dataset is in the trash."]
    assert shop.states(shop.down)["total"]["stale"] == ["The dataset of clean is in the trash."]
    assert page_says_stale(shop, "total")
    trash.restore(shop.ada, [shop.ids["clean"]])
    assert not (shop.states(shop.down)["total"]["stale"] or page_says_stale(shop, "total"))


def test_a_change_reaches_down_a_long_row_of_workbooks(shop):
    above = "total"
    for number in range(8):
        book = type(shop.up)(shop.ada, f"/P/Book {number}")
        book.add("import", "above", dataset=shop.ids[above])
        shop.node(book, above := f"n{number}", "above", "above")
    shop.build(above)
    assert shop.states(book)[above]["stale"] == []
    shop.new_source(20)
    assert shop.states(book)[above]["stale"] == ["above is out of date."]


def test_a_dataset_that_was_deleted_for_good_comes_back_with_each_branchs_own_code(shop):
    branches.create(shop.ada, shop.up.id, "master", "rel")
    shop.up.type("clean", function("clean", "src * 100", "src"))
    trash.trash(shop.ada, [shop.ids["clean"]])
    trash.delete_for_good(shop.ada, [shop.ids["clean"]])
    shop.api("post", f"/workbooks/{shop.up.id}/runs", {"scope": "all"})
    shop.work()
    shop.ids |= shop.up.opened().outputs()
    assert page_says_stale(shop, "clean", "rel")
    shop.build("clean", branch="rel", fallbacks=["master"])
    assert (shop.number("clean"), shop.number("clean", "rel")) == (1000, 10)


def test_an_upgrade_gives_builds_the_logic_that_workbooks_now_compile(shop):
    specs = JobSpec.objects.filter(output=shop.ids["total"])
    now = specs.get().fingerprint
    specs.update(fingerprint="of an earlier release")
    emit_post_migrate_signal(0, False, "default", plan=[(Migration("later", "workbook"), False)])
    assert specs.get().fingerprint == now


def test_deleting_a_branch_by_command_says_what_depends_on_it(shop):
    for book in (shop.up, shop.down):
        branches.create(shop.ada, book.id, "master", "rel")
    for options in (["--dry-run"], []):
        printed = call_command("branch", "/P/Up", "delete", "rel", "--user", "ada", *options)
        assert "Down: Imports clean on rel." in printed
    assert shop.up.opened().workbook.branches.count() == 1


def test_what_is_in_the_trash_or_deleted_is_called_that(shop):
    def refusal(name, status):
        return shop.api("post", "/builds", shop.request(name), status=status)["detail"]

    trash.trash(shop.ada, [shop.ids["src"], shop.down.id])
    assert refusal("clean", 403) == "An input of clean is in the trash."
    assert "or connection is in the trash" in refusal("total", 400)
    assert shop.api("get", f"/datasets/{shop.ids['total']}")["producer_absence"] == "trashed"
    trash.delete_for_good(shop.ada, [shop.ids["src"], shop.down.id])
    assert shop.states(shop.up)["clean"]["stale"] == ["The dataset of src was deleted for good."]
    assert shop.api("get", f"/datasets/{shop.ids['total']}")["producer_absence"] == "deleted"
