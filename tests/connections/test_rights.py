"""Who may make and use a connection, and that nobody gets its secret."""

import io
import json
import sys
from contextlib import ExitStack

import pytest
from django.conf import settings
from django.contrib.auth.models import Permission, User
from django.core.management import CommandError

from builds.jobs import queue
from builds.planning import batch
from catalog import dependents, sharing, trash
from catalog.permissions import Role
from common.errors import Conflict, Forbidden, NotFound, Refused
from connections import defining, describing, looking, managing, sealing, turns
from connections.definitions import ExportDefinition, SyncDefinition
from connections.managing import ConnectionDraft
from connections.models import Connection
from runtime.connectors import addresses
from tests.support.commands import call_command
from tests.support.sources import Source

# No test here logs in with this URL.
URL, PASSWORD = "postgresql://loader@127.0.0.1/shop", "p@ss/wörd#1"


@pytest.fixture
def colleague(desk):
    user = User.objects.create(username="colleague")
    sharing.set_role(desk.admin, desk.project, user, Role.EDITOR)
    return user


def as_maker(user):
    user.user_permissions.add(Permission.objects.get(codename="make_connections"))
    return User.objects.get(pk=user.pk)


def secret_of(connection):
    return sealing.unseal(Connection.objects.get(pk=connection))


def test_making_needs_a_permission_and_the_server_needs_an_admin(desk, colleague, tmp_path):
    on_server, remote = desk.connect(f"file://{tmp_path}"), desk.connect(URL)
    for attempt in (
        lambda draft: managing.create(colleague, desk.project.pk, "new", draft),
        lambda draft: managing.change(colleague, remote, draft, None),
        lambda draft: managing.test(colleague, None, draft),
    ):
        with pytest.raises(Forbidden, match="May make connections"):
            attempt(ConnectionDraft(url=URL))
    maker = as_maker(colleague)
    assert managing.create(maker, desk.project.pk, "new", ConnectionDraft(url=URL)).url == URL
    for connection, url in [(remote, f"sqlite://{tmp_path}/a.db"), (remote, f"file://{tmp_path}"), (on_server, URL)]:
        with pytest.raises(Forbidden, match="Only an admin"):
            managing.change(maker, connection, ConnectionDraft(url=url), None)
    (tmp_path / "link").symlink_to(settings.HOME)
    for url in (f"sqlite://{tmp_path}/link/flintbook.sqlite3", f"file://{settings.HOME.parent}"):
        with pytest.raises(Refused, match="home folder"):
            desk.connect(url)


def test_another_address_gets_no_secret_until_it_is_given_again(desk):
    connection = desk.connect(URL, PASSWORD)
    for url in (URL + "2", URL.replace("/shop", ":1/shop"), URL + "?sslmode=disable"):
        with pytest.raises(Refused, match="must be given again"):
            managing.change(desk.admin, connection, ConnectionDraft(url=url), None)
        with pytest.raises(Refused, match="must be given again"):
            managing.test(desk.admin, connection, ConnectionDraft(url=url))
    managing.change(desk.admin, connection, ConnectionDraft(url=URL), 1)
    assert secret_of(connection) == PASSWORD
    with pytest.raises(Conflict):
        managing.change(desk.admin, connection, ConnectionDraft(url=URL, secret="other"), 1)
    Connection.objects.update(url=URL + "2")
    with pytest.raises(Refused, match="Enter the secret again"):
        secret_of(connection)


def test_without_its_key_a_secret_is_asked_for_again(desk):
    orders = desk.sync(connection := desk.connect(URL, PASSWORD), table="orders")
    (settings.HOME / sealing.KEY_FILE).unlink()
    assert desk.failure(orders).endswith("Enter the secret again.")
    managing.change(desk.admin, connection, ConnectionDraft(url=URL, secret=PASSWORD), None)
    assert secret_of(connection) == PASSWORD


def test_the_command_stores_the_secret_sealed_and_never_prints_it(desk, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(f"{PASSWORD}\n".encode())))
    printed = call_command("connection", "/Shop/db", "--url", URL, "--secret-stdin", "--json")
    made = json.loads(printed)
    assert (made["url"], made["has_secret"], secret_of(made["id"])) == (URL, True, PASSWORD)
    printed += call_command("connection", "/Shop/db", "--url", URL.replace("@", ":in%2Fthe%40url@"), "--json")
    assert secret_of(made["id"]) == "in/the@url"
    shown = (
        printed + repr(list(Connection.objects.values())) + repr(describing.describe_connection(desk.admin, made["id"]))
    )
    assert "wörd" not in shown and "the" not in shown.replace(Connection.objects.get().sealed_secret, "")
    with pytest.raises(CommandError, match="has tables, not files"):
        call_command("sync", "/Shop/orders", "--from", "/Shop/db", "--files", "*.csv")


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:hunter2/x@host/db",
        "postgresql://me:1/hunter2@host/db",
        "postgresql://me:hunter2#x@host/db",
        "postgresql://me:[hunter2@host/db",
        "postgresql://me@host/db?password=hunter2",
        "postgresql://me@host/db?passfile=/hunter2",
        "postgresql://me@%2Fhunter2/db",
        "postgresql://me@host,hunter2/db",
        "mysql://me@host/db?sslmode=hunter2",
        "s3://bucket?endpoint=https://me:hunter2@host",
        "https://me:1/hunter2@host/file.csv",
        "https://me:?hunter2@host/file.csv",
        "http://hunter2/file.csv",
        "sqlite://hunter2.db",
        "host=a password=hunter2",
    ],
)
def test_a_bad_url_is_refused_without_being_repeated(url):
    with pytest.raises(Refused) as refusal:
        addresses.parse(addresses.without_password(url)[0])
    assert "hunter2" not in str(refusal.value)


def test_using_a_connection_needs_the_editor_role_on_it(desk, tmp_path):
    (shop := Source("sqlite", tmp_path)).run("CREATE TABLE orders (id INTEGER)")
    connection, analyst = desk.connect(shop), User.objects.create(username="analyst")
    orders = desk.sync(connection, table="orders")
    export = desk.export(connection, orders, table="copy")
    for dataset in (orders, export):
        sharing.share(desk.admin, dataset, "analyst", Role.EDITOR)
    assert describing.describe_transfer(analyst, orders).sync is None
    with pytest.raises(NotFound):
        defining.define_sync(analyst, defining.Placement(dataset_id=orders), connection, SyncDefinition(table="x"))
    sharing.share(desk.admin, connection, "analyst", Role.VIEWER)
    assert describing.describe_connection(analyst, connection).url is None
    for dataset in (orders, export):
        with pytest.raises(Refused, match=queue.NEEDS_CONNECTION):
            batch.start(analyst, batch.BuildRequest(datasets=[dataset]))
    sharing.share(desk.admin, connection, "analyst", Role.EDITOR)
    job = batch.start(analyst, batch.BuildRequest(datasets=[orders])).jobs.get()
    sharing.share(desk.admin, connection, "analyst", Role.VIEWER)
    desk.run(job)
    job.refresh_from_db()
    assert job.read_outcome().failure.message == queue.NEEDS_CONNECTION


def test_nobody_redirects_an_export_of_what_they_can_not_view(desk):
    connection, maker = desk.connect(URL), as_maker(User.objects.create(username="maker"))
    export = desk.export(connection, salaries := desk.dataset({"n": [1]}), table="salaries")
    for shared in (connection, export):
        sharing.share(desk.admin, shared, "maker", Role.EDITOR)
    with pytest.raises(Forbidden, match="can't point it elsewhere"):
        managing.change(maker, connection, ConnectionDraft(url=URL + "2"), None)
    with pytest.raises(NotFound):
        placement, definition = defining.Placement(dataset_id=export), ExportDefinition(table="mine")
        defining.define_export(maker, placement, connection, salaries, definition, False)


def test_only_master_sends_and_only_what_has_changed(desk, tmp_path):
    connection = desk.connect(shop := Source("sqlite", tmp_path))
    export = desk.export(connection, totals := desk.dataset({"n": [1]}), table="totals")
    with pytest.raises(Refused, match=queue.ONLY_MASTER_SENDS):
        desk.build(export, branch="trial", fallbacks=["master"])
    assert shop.run("SELECT name FROM sqlite_master") == []
    assert [desk.build(export).status for _ in range(2)] == ["succeeded", "skipped"]
    desk.dataset({"n": [2, 3]}, totals)
    assert desk.built(export).select(["destination", "rows"]).to_pydict() == {
        "destination": ["totals"] * 2,
        "rows": [1, 2],
    }
    assert shop.run("SELECT n FROM totals") == [(2,), (3,)]
    assert [each.how for each in dependents.find(desk.admin, [totals]).listed] == ["Sends file 1."]
    trash.trash(desk.admin, [connection])
    with pytest.raises(Refused, match="in the trash"):
        desk.build(export, force=True)


def test_a_job_whose_settings_changed_while_it_waited_reads_nothing(desk):
    orders = desk.sync(connection := desk.connect(URL), table="orders")
    job = batch.start(desk.admin, batch.BuildRequest(datasets=[orders])).jobs.get()
    managing.change(desk.admin, connection, ConnectionDraft(url=URL + "2"), None)
    desk.run(job)
    job.refresh_from_db()
    assert job.read_outcome().failure.message.startswith("Its settings changed")


def test_only_so_many_pages_have_a_connector_at_once(desk, colleague, tmp_path, monkeypatch):
    monkeypatch.setattr(turns, "WAIT_SECONDS", 0)
    connection, third = desk.connect(f"file://{tmp_path}"), User.objects.create(username="third", is_superuser=True)
    with ExitStack() as held:
        for user, refused in ((desk.admin, desk.admin), (colleague, third)):
            for _ in range(turns.FOR_EACH_USER):
                held.enter_context(turns.turn(user))
            with pytest.raises(Refused, match="under way"):
                looking.browse(refused, connection, "")
            with pytest.raises(Refused, match="under way"):
                managing.test(refused, connection, None)
    assert looking.browse(desk.admin, connection, "").entries == []
