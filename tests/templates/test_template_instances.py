"""An instance's code and its values can't drift apart, whichever way the graph is changed."""

import pytest
from django.contrib.auth.models import User

from catalog import resources, sharing, trash, uploads
from catalog.permissions import Role
from commands.export_workbook import write_folder
from common.errors import Conflict, NotFound, Refused
from exchange import exporting, importing
from flintbook.example.templates import TEMPLATES
from tests.workbook.local import LocalWorkbook
from workbook import history
from workbook.branching import branches, merging, previews
from workbook.templating import drafting, library
from workbook.templating.definition import TemplateContent

SUMMARY = TEMPLATES["Delay summary"]


class Book(LocalWorkbook):
    """`trips` feeds the two nodes of a template, `late` and `summary`."""

    def __init__(self):
        super().__init__(User.objects.create(username="ada"))
        self.project = resources.resolve(self.user, "/Project").pk
        self.add("sql", "trips", "SELECT 1")
        self.add("sql", "other", "SELECT 2")
        self.template = library.create_template(self.user, "Delay summary", self.project, SUMMARY).id
        named = self.use(self.template, "trips").named
        self.late, self.summary = named["late_flights"].id, named["lateness"].id

    def use(self, template, *parents):
        return library.use_template(self.user, self.id, self.branch, template, parents).opened.graph

    def fill(self, node, based_on=None, **values):
        return self.edit("fill_template", based_on=based_on, id=node, values=values)

    def release(self, change):
        latest = library.open_template(self.user, self.template)
        content = latest.content.model_dump(mode="json")
        change(content)
        return library.save_version(self.user, self.template, TemplateContent(**content), latest.version).version

    def update(self, version):
        return library.change_version(self.user, self.id, self.branch, self.late, version)

    def has_minutes(self, minutes):
        late, summary = self[self.late], self[self.summary]
        assert late.values["minutes"] == summary.values["minutes"] == minutes
        return f">= {minutes})" in late.code and f"arr_delay - {minutes})" in summary.code


@pytest.fixture
def book(db):
    return Book()


def test_a_shared_parameter_changes_in_every_member_and_in_no_other_instance(book):
    second = book.use(book.template, "other").named["late_flights_1"]
    assert book.parents(book.summary) == [book.late] and book.has_minutes("15")
    made = book.fill(book.summary, minutes=60, flights="other").revision
    assert book.has_minutes("60") and book.parents(book.late) == ["other"]
    assert book[second.id] == second and "def late_flights_1(flights)" in second.code
    history.undo(book.user, book.id, "master", made.pk)
    assert book.has_minutes("15") and book.parents(book.late) == ["trips"]


def test_bad_and_stale_values_change_nothing(book):
    seen = book.revision
    book.fill(book.late, minutes="20")
    with pytest.raises(Conflict, match="minutes was changed meanwhile"):
        book.fill(book.summary, based_on=seen, minutes="30")
    for values, reason in [
        ({"minutes": "1)"}, "not a number"),
        ({"origins": ["LAX"]}, "not one of its options"),
        ({"nothing": "1"}, "no parameter named nothing"),
        ({"flights": "gone"}, "no longer exists"),
        ({"flights": book.summary}, "cycle"),
    ]:
        with pytest.raises(Refused, match=reason):
            book.fill(book.late, **values)
    book.fill(book.summary, based_on=seen, group="dest")
    assert book.has_minutes("20")


def test_its_code_can_be_edited_only_after_converting(book):
    code = book[book.late].code
    with pytest.raises(Refused, match="comes from a template"):
        book.type(book.late, "def late_flights(): pass")
    converted = book.edit("detach_template", id=book.late).revision
    assert (book[book.late].code, book[book.late].values) == (code, {})
    book.type(book.late, code.replace("15", "16"))
    book.fill(book.summary, minutes="99")
    assert "16" in book[book.late].code and book.parents(book.late) == ["trips"]
    with pytest.raises(Conflict):
        history.undo(book.user, book.id, "master", converted.pk)


def test_renames_and_rewiring_keep_it_true(book):
    summary = book[book.summary]
    book.edit("rename", id="trips", name="journeys")
    book.edit("rename", id=book.late, name="slow")
    assert "def slow(flights):" in book[book.late].code and book[book.summary] == summary
    with pytest.raises(Refused, match="can't be named F"):
        book.edit("rename", id=book.late, name="F")
    with pytest.raises(Refused, match="no free input"):
        book.edit("connect", source="other", target=book.late)
    book.edit("delete", ids=["trips"])
    assert (
        book[book.late].code
        == """def slow():\n    raise ValueError("Fill in this template's form first: Flights.")\n"""
    )
    book.add("sql", "flights", "SELECT 3")
    assert book.parents(book.late) == []
    book.edit("connect", source="other", target=book.late)
    assert book.parents(book.late) == ["other"] and book.has_minutes("15")
    book.edit("disconnect", source=book.late, target=book.summary)
    assert "raise_error" in book[book.summary].code


def test_an_owner_can_remove_an_import_that_they_cannot_read(book, tmp_path):
    (tmp_path / "a.csv").write_text("id\n1\n")
    bob = User.objects.create(username="bob")
    sharing.share(book.user, book.project, "bob", Role.EDITOR)
    private = uploads.upload_file(bob, tmp_path / "a.csv", "/Private/a").dataset_id
    book.edit("add_node", bob, id="private", kind="import", dataset=private)
    book.edit("fill_template", bob, id=book.late, values={"flights": "private"})
    book.edit("delete", ids=["private"])
    assert book.parents(book.late) == []


def test_pasted_copies_are_rendered_afresh_and_share_only_with_each_other(book):
    copies = [book[key].but(code="forged").model_dump(mode="json") for key in (book.late, book.summary)]
    named = book.edit("paste", nodes=copies).opened.graph.named
    book.fill(named["lateness_1"].id, minutes="1")
    assert ">= 1)" in book[named["late_flights_1"].id].code and book.has_minutes("15")
    assert book.parents(named["lateness_1"].id) == [named["late_flights_1"].id]


def test_restoring_one_member_keeps_the_members_agreed(book):
    past = book.revision
    book.fill(book.late, minutes="60")
    history.restore(book.user, book.id, "master", past, book.summary)
    assert book.has_minutes("15")
    book.edit("delete", ids=[book.summary])
    book.fill(book.late, minutes="70")
    history.restore(book.user, book.id, "master", past, book.summary)
    assert book.has_minutes("70")


def test_a_merge_blends_values_and_clashes_only_on_the_same_one(book):
    branches.create(book.user, book.id, "master", "side")
    book.fill(book.late, origins=["JFK"])
    book.branch = "side"
    book.fill(book.late, minutes="60")
    merging.merge_now(book.user, book.id, "side")
    book.fill(book.late, minutes="61")
    book.branch = "master"
    assert book.has_minutes("60") and 'isin(["JFK"])' in book[book.late].code
    book.fill(book.late, minutes="62")
    book.edit("detach_template", id=book.summary)
    _, clashes = previews.outcome(previews.preview(book.user, book.id, "side"))
    assert {(clash.item, clash.field) for clash in clashes} == {(book.late, "values"), (book.summary, "template")}


def test_an_export_keeps_instances_and_an_edited_file_wins(book, tmp_path):
    book.fill(book.late, minutes="60")
    write_folder(exporting.export_files(book.opened()), tmp_path, replace=True)
    copy = importing.import_workbook(book.user, tmp_path, "/Project/Copy", "master", {}).opened.graph.named
    original = book[book.late]
    assert (copy["late_flights"].template, copy["late_flights"].code) == (original.template, original.code)
    file = tmp_path / "pipeline.py"
    file.write_text(file.read_text().replace(">= 60", ">= 61"))
    edited = importing.import_workbook(book.user, tmp_path, "/Project/Edited", "master", {}).opened.graph.named
    assert edited["late_flights"].template is None and ">= 61" in edited["late_flights"].code
    assert edited["lateness"].values["minutes"] == "60"


def test_the_hosts_global_code_is_invisible(book):
    before = book.opened().compiler().fingerprints[book.late]
    book.edit("set_text", id="global:python", text="F = None", base="")
    spec = book.opened().compiler().spec(book.late)
    assert spec.logic.fingerprint == before and spec.plan.steps[-1].global_code == ""
    assert spec.plan.steps[-1].code.startswith("from pyspark.sql import functions as F\n")


def test_an_instance_stays_pinned_and_an_update_keeps_what_fits(book):
    book.fill(book.late, minutes="60", origins=["EWR"])
    pinned = book[book.late]

    def change(content):
        content["parameters"][1] |= {"options": ["JFK"], "default": ["JFK"]}
        content["steps"][1] = content["steps"][1] | {
            "name": "counted",
            "code": "SELECT {{{minutes}}} FROM late_flights",
        }

    version = book.release(change)
    assert book[book.late] == pinned and library.open_template(book.user, book.template, 1).content == SUMMARY
    with pytest.raises(Conflict, match="Version 2"):
        library.save_version(book.user, book.template, SUMMARY, 1)
    edited = book.update(version)
    assert book[book.late].values == {"minutes": "60", "origins": ("JFK",)}
    counted = edited.opened.graph.named["counted"]
    assert counted.code == "SELECT 60 FROM late_flights" and book.parents(counted.id) == [book.late]
    assert book[book.summary].template is None and len(edited.notices) == 2


def test_a_trashed_template_breaks_no_instance(book):
    trash.trash(book.user, [book.template])
    book.fill(book.late, minutes="5")
    assert book.has_minutes("5")
    with pytest.raises(NotFound):
        book.update(1)


def test_search_covers_title_description_tags_and_author_of_what_is_shared(book):
    def titles(user, text):
        return [release.title for release in library.search(user, text)]

    book.release(lambda content: content.update(tags=["Études"]))
    bob = User.objects.create(username="bob")
    assert titles(bob, "delay") == [] and titles(bob, "duplicates") == ["Deduplicate"]
    sharing.share(book.user, book.template, "bob", Role.VIEWER)
    for text in ("DELAY", "two threshold", "études", "ada"):
        assert titles(bob, text) == ["Delay summary"]
    assert titles(bob, "delay aggregate") == []


def test_a_draft_takes_inputs_global_code_and_the_parameters_of_instances(book):
    book.edit("set_text", id="global:python", text="LIMIT = 3", base="")
    book.add("python", "first", "def first(lateness, other):\n    return lateness.limit(LIMIT)\n")
    book.fill(book.late, minutes="60")
    book.edit("rename", id=book.late, name="slow")
    draft = drafting.draft(book.opened().graph, [book.late, book.summary, "first"])
    assert {p.name: p.default for p in draft.parameters} == {
        "trips": None,
        "other": None,
        "origins": ("EWR", "JFK", "LGA"),
        "minutes": "60",
        "group": "carrier",
    }
    named = book.use(library.create_template(book.user, "All", book.project, draft).id, "trips", "other").named
    assert named["first_1"].code.startswith("LIMIT = 3\n\n\ndef first_1(lateness, other)")
    assert book.parents(named["first_1"].id) == [named["lateness_1"].id, "other"]
    assert named["lateness_1"].code == book[book.summary].code


def test_the_switch_for_outside_data_follows_the_template_until_the_user_turns_it(book):
    book.update(book.release(lambda content: content["steps"][0].update(reads_outside=True)))
    assert book[book.late].reads_outside and not book[book.summary].reads_outside
    assert book.use(book.template, "other").named["late_flights_1"].reads_outside
    assert drafting.draft(book.opened().graph, [book.late]).steps[0].reads_outside
    book.edit("update", ids=[book.late], reads_outside=False)
    book.update(book.release(lambda content: content["steps"][1].update(saved=not content["steps"][1]["saved"])))
    assert not book[book.late].reads_outside
