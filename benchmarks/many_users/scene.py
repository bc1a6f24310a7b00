"""These are the files and the users that the benchmark works with."""

from dataclasses import dataclass

from tests.support.server import Server
from tests.support.workbooks import Folder

USERS_PER_WORKBOOK, ROWS = 5, 100_000
SIGN_IN = """
from django.contrib.auth.models import Group, User
from django.test import Client
group = Group.objects.create(name="analysts")
for number in range({count}):
    client = Client()
    client.force_login(group.user_set.create(username=f"user{{number}}"), "django.contrib.auth.backends.ModelBackend")
    print(client.cookies["sessionid"].value)
"""


@dataclass
class Scene:
    folder: str
    table: str
    workbooks: list[str]
    outputs: list[str]
    sessions: list[str]


def set_scene(server: Server, users: int) -> Scene:
    folder = Folder(server)
    sessions = server.shell(SIGN_IN.format(count=users)).split()
    server.cli("grant", "/Shared", "analysts", "editor", "--group")
    source = folder.dataset("orders", {"id": list(range(ROWS)), "shop": [n % 97 for n in range(ROWS)]})
    books = [folder.workbook(f"Workbook {number}") for number in range(users // USERS_PER_WORKBOOK)]
    for number, book in enumerate(books):
        book.import_dataset("orders", source)
        book.sql(f"totals{number}", "SELECT shop, sum(id) AS total FROM orders GROUP BY shop", saved=True)
        for step in range(5):
            book.python(f"step{step}", f"def step{step}(totals{number}):\n    return totals{number}.limit({step})\n")
        # All of a workbook's users type into this one node, each on a line of their own.
        book.sql("notes", "".join(f"-- seat{seat}:\n\n" for seat in range(USERS_PER_WORKBOOK)) + "SELECT * FROM orders")
    table = folder.api.get(f"/datasets/{source}")["head"]["id"]
    outputs = [folder.find(f"totals{number}") for number in range(len(books))]
    return Scene(folder.id, table, [book.id for book in books], outputs, sessions)
