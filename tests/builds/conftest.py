import pytest
from django.contrib.auth.models import User
from django.test import Client

from catalog import datasets
from tests.support.stepping import Stepper, function, number_of
from tests.workbook.local import LocalWorkbook


class Shop(Stepper):
    """The upload src, the workbook Up with `clean = src`, and the workbook Down with `total = clean + 1`."""

    def __init__(self, folder):
        super().__init__(folder)
        self.ada = User.objects.create_user("ada")
        self.ids = {"src": self.new_source(10)}
        self.up, self.down = LocalWorkbook(self.ada, "/P/Up"), LocalWorkbook(self.ada, "/P/Down")
        self.up.add("import", "src", dataset=self.ids["src"])
        self.node(self.up, "clean", "src", "src")
        self.down.add("import", "clean", dataset=self.ids["clean"])
        self.node(self.down, "total", "clean + 1", "clean")

    def new_source(self, number):
        return self.upload(self.ada, "/P/src", number)

    def node(self, book, name, expression, *parents):
        book.add("python", name, function(name, expression, *parents))
        book.save(name)
        self.ids[name] = book.opened().outputs()[name]

    def api(self, method, path, body=None, *, user=None, status=200):
        client = Client(headers={"host": "localhost"})
        client.force_login(user or self.ada, backend="django.contrib.auth.backends.ModelBackend")
        self.response = getattr(client, method)(f"/api{path}", body, content_type="application/json")
        assert self.response.status_code == status, self.response.content
        return self.response.json()

    def request(self, *names, **options):
        return {"datasets": [self.ids[name] for name in names], **options}

    def build(self, *names, **options):
        build = self.api("post", "/builds", self.request(*names, **options))["id"]
        self.work()
        return build

    def statuses(self, build):
        return {job["name"]: job["status"] for job in self.api("get", f"/builds/{build}")["jobs"]}

    def states(self, book, branch="master"):
        return self.api("get", f"/workbooks/{book.id}/states", {"branch": branch})

    def number(self, name, *branches):
        return number_of(datasets.heads([self.ids[name]], [*branches, "master"]).get(self.ids[name]))


@pytest.fixture
def shop(db, tmp_path):
    made = Shop(tmp_path)
    made.build("total")
    return made
