import pytest
from playwright.sync_api import expect

PEOPLE = """
from django.contrib.auth.models import Group, User
for name in ("sharer", "typed_name", "twin_name", "heir"):
    User.objects.get_or_create(username=name)
for name in ("picked_group", "twin_name"):
    Group.objects.get_or_create(name=name)
"""


@pytest.fixture(scope="module")
def api(server):
    server.shell(PEOPLE)
    return server.api("sharer")


@pytest.fixture
def project(api, request):
    return api.post("/projects", {"name": request.node.name, "usual_folders": False})["id"]


@pytest.fixture
def page(server, open_page, project):
    page = open_page(server, f"/folders/{project}", "sharer")
    page.get_by_role("button", name="Share", exact=True).click()
    return page


def rights(api, project):
    return {(right["name"], right["is_group"]): right["role"] for right in api.get(f"/resources/{project}/rights")}


def test_the_role_goes_to_the_name_in_the_field(page, api, project):
    field, add = page.get_by_role("dialog").get_by_role("combobox").first, page.get_by_role("button", name="Add")
    field.fill("picked")
    page.get_by_role("option", name="picked_group").click()
    field.fill("typed_name")
    add.click()
    expect(page.get_by_label("Role of typed_name")).to_have_value("viewer")
    expect(field).to_have_value("")
    expect(add).to_be_disabled()
    expect(add).to_have_accessible_description("Type the name of a user or a group.")

    for name, refusal in (("typed_na", "no user or group named typed_na"), ("twin_name", "Choose one from the list")):
        field.fill(name)
        add.click()
        expect(page.get_by_role("alert")).to_contain_text(refusal)
    field.click()
    page.get_by_role("option", name="twin_name").last.click()
    add.click()
    expect(page.get_by_label("Role of twin_name")).to_be_visible()
    assert rights(api, project).keys() == {("sharer", False), ("typed_name", False), ("twin_name", True)}


def test_an_owner_is_asked_before_giving_that_up(page, api, project):
    api.call("PUT", f"/resources/{project}/rights", {"name": "heir", "role": "owner"})
    expect(page.get_by_label("Role of heir")).to_be_visible()
    question = page.get_by_role("alertdialog")
    page.get_by_role("button", name="Remove sharer").click()
    expect(question).to_contain_text("You will no longer be an owner")
    question.get_by_role("button", name="Cancel").click()
    assert rights(api, project)["sharer", False] == "owner"

    page.get_by_label("Role of sharer").select_option("editor")
    question.get_by_role("button", name="Give up ownership").click()
    expect(page.get_by_text("Only an owner can change who has access.")).to_be_visible()
    assert rights(api, project)["sharer", False] == "editor"
