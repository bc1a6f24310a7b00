import re

from playwright.sync_api import expect

from tests.support.workbooks import Folder

EXPIRE = """
from django.utils import timezone
from catalog.models import Transaction
Transaction.objects.filter(dataset={!r}, previous=None).update(expired_at=timezone.now())
"""


def test_history_says_that_data_has_expired_and_offers_no_way_back(server, open_page):
    folder = Folder(server)
    folder.dataset("orders", {"id": [1]})
    dataset = folder.dataset("orders", {"id": [1, 2]})
    server.shell(EXPIRE.format(dataset))

    page = open_page(server, f"/datasets/{dataset}")
    page.get_by_role("tab", name="History").click()
    page.get_by_role("navigation", name="Transactions").get_by_role("button").filter(has_text="Expired").click()
    shown = page.get_by_role("region", name="Transaction")
    expect(shown).to_contain_text("This data expired on")
    expect(shown.get_by_role("button")).to_have_count(0)


def test_history_shows_what_each_version_takes_and_lets_an_owner_delete_one(server, open_page):
    folder = Folder(server)
    folder.dataset("orders", {"id": [1]})
    dataset = folder.dataset("orders", {"id": [1, 2]})

    page = open_page(server, f"/datasets/{dataset}?tab=history")
    versions = page.get_by_role("navigation", name="Transactions").get_by_role("button")
    expect(versions).to_have_text([re.compile(r"2 rows · \d+ B"), re.compile(r"1 row · \d+ B")])
    versions.last.click()
    page.get_by_role("button", name="Delete this version").click()
    expect(page.get_by_role("alertdialog")).to_contain_text("That frees")
    page.get_by_role("button", name="Delete", exact=True).click()
    expect(versions.last).to_contain_text("Deleted")
    expect(page.get_by_role("region", name="Transaction")).to_contain_text("This data was deleted on")
