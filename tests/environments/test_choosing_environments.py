import pytest
from django.contrib.auth.models import User
from pydantic import ValidationError

from builds.environments import missing, registry
from builds.environments.choices import EnvironmentChoice
from builds.environments.models import Profile
from builds.models import JobSpec
from builds.specs import digest
from catalog import resources
from common.errors import Conflict, NotFound
from exchange import exporting, importing
from tests.workbook.local import LocalWorkbook
from workbook import revisions
from workbook.code.imports import python_imports, r_imports
from workbook.environment import suggest_packages
from workbook.graph.merge import merge


@pytest.fixture
def book(db):
    made = LocalWorkbook(User.objects.create_user("ada"))
    made.add("python", "node")
    made.save("node")
    return made


def choose(book, profile=None, **packages):
    chosen = profile and {"name": profile.name, "version": profile.version_id}
    book.edit("set_environment", choice={"profile": chosen, **packages}, base=book.opened().graph.settings.choice)
    return book.opened().graph


@pytest.mark.parametrize(
    "packages",
    [
        {"python_packages": {name: ""}}
        for name in (
            "--index-url=x",
            "-e",
            "./local",
            "/etc",
            "a @ https://x",
            "git+https://x",
            "a[b]",
            "a\n",
            "",
            "a b",
        )
    ]
    + [{"python_packages": {"a": text}} for text in ("@ file:///x", "1; os_name=='a'", "===1", ">=1.*", "1 --pre")]
    + [{"python_packages": {"a_b": "", "A-b": ""}}, {"python_packages": {f"p{n}": "" for n in range(201)}}]
    + [{"r_packages": each} for each in ({"a');system('x": ""}, {"../a": ""}, {"ab": "1"}, {"ab": "~=1.0"})],
)
def test_only_names_and_versions_are_accepted(packages):
    with pytest.raises(ValidationError):
        EnvironmentChoice(**packages)


def test_equal_requests_are_one_environment():
    one = EnvironmentChoice(python_packages={"My_Package": "1.2", "b": "<2, >=1"})
    other = EnvironmentChoice(python_packages={"b": ">=1,<2", "my-package": "== 1.2"})
    assert one.environment == other.environment != EnvironmentChoice(python_packages={"b": ">=1,<2"}).environment
    assert EnvironmentChoice().environment == "default"


def test_the_job_spec_follows_the_choice_and_not_later_edits_of_its_profile(book):
    plain = JobSpec.objects.get()
    profile = Profile.objects.create(name="Big", python_packages="a==1\nb 2", driver_memory_mb=9000)
    choose(book, profile, python_packages={"b": "3"})
    chosen = JobSpec.objects.get()
    assert chosen.fingerprint != plain.fingerprint

    profile.python_packages = "a==2"
    profile.save()
    book.type("node", "def node():\n    return 1\n")
    definition = registry.find(JobSpec.objects.get().environment).read_definition()
    assert (definition.python_packages, definition.driver_memory_mb) == ({"a": "==1", "b": "==3"}, 9000)

    choose(book, profile, python_packages={"b": "3"})
    assert registry.find(JobSpec.objects.get().environment).read_definition().python_packages["a"] == "==2"


def test_a_stale_or_invented_choice_is_refused(book):
    choose(book, python_packages={"a": ""})
    with pytest.raises(Conflict, match="changed meanwhile"):
        book.edit("set_environment", choice={"python_packages": {"b": ""}}, base={})
    with pytest.raises(NotFound, match="no such version"):
        choose(book, Profile(name="Invented", version_id="0" * 32))


def test_two_sides_merge_by_package_into_a_new_environment(book):
    base = choose(book, python_packages={"a": "1"})
    ours = choose(book, python_packages={"a": "1", "z": ""})
    theirs = choose(book, python_packages={"a": "2", "b": ""}, r_packages={"broom": ""})
    merged, clashes = merge(base, ours, theirs)
    revisions.derive(book.opened().branch.head, merged, "Merged")
    definition = registry.find(merged.settings.environment).read_definition()
    assert (definition.python_packages, definition.r_packages) == ({"a": "==2", "b": "", "z": ""}, {"broom": ""})
    assert not clashes
    _, clashes = merge(base, choose(book, python_packages={"a": "3"}), theirs)
    assert [clash.field for clash in clashes] == ["python_packages"]


def test_an_export_carries_the_choice_and_an_import_says_what_it_could_not_keep(book, tmp_path):
    profile = Profile.objects.create(name="Stats", r_packages="tinyr")
    book.type("node", "import xgboost, tiny, pandas\ndef node():\n    from skimage.io import imread\n")
    book.add("r", "model", "model <- function() { library(tinyr); crrSC::crrs(stats::sd(1)) }")
    chosen = choose(book, profile, python_packages={"tiny": "1.0"}).settings.choice

    def import_(name, version):
        for path, text in exporting.export_files(book.opened()).items():
            (tmp_path / path).write_text(text.replace(profile.version_id, version).replace("Stats", name))
        folder = resources.create_project(book.user, name + version)
        return importing.import_workbook(book.user, tmp_path, f"/{folder.name}/Copy", "master", {})

    same = import_("Stats", profile.version_id)
    assert same.opened.graph.settings.choice == chosen
    assert "Python code needs packages that the environment lacks: scikit-image, xgboost." in same.notes[-2]
    assert "R code needs packages that the environment lacks: crrSC." in same.notes[-1]
    assert registry.find(chosen.environment).state == "new"

    edited = import_("Stats", "f" * 32)
    assert edited.opened.graph.settings.choice == chosen
    assert "The profile Stats is defined otherwise here" in " ".join(edited.notes)

    unknown = import_("Foreign", profile.version_id)
    assert unknown.opened.graph.settings.choice == EnvironmentChoice(python_packages={"tiny": "1.0"})
    assert "There is no profile named Foreign here" in " ".join(unknown.notes)
    assert [package.name for package in suggest_packages(unknown.opened.graph)][-2:] == ["crrSC", "tinyr"]


@pytest.mark.parametrize("profile", ["fast", f"{{name: fast, version: {digest('fast')}}}"])
def test_an_export_that_names_fast_gets_the_default_with_its_packages(book, tmp_path, profile):
    for path, text in exporting.export_files(book.opened()).items():
        (tmp_path / path).write_text(text)
    (tmp_path / "flintbook.yml").write_text(f"settings: {{profile: {profile}, python_packages: {{tiny: '1.0'}}}}")
    resources.create_project(book.user, "Other")

    imported = importing.import_workbook(book.user, tmp_path, "/Other/Copy", "master", {})

    assert imported.opened.choice == EnvironmentChoice(python_packages={"tiny": "1.0"})
    assert "The profile fast no longer exists" in " ".join(imported.notes)


def test_a_profile_has_the_version_that_the_first_release_gave_it(db):
    profile = Profile.objects.create(name="Wide", spark_settings="spark.sql.shuffle.partitions=16")
    assert profile.version_id == "ced2cc40b8e1aa728f0cf1439364325c"


def test_imports_are_read_from_broken_code_and_never_from_text():
    python = (
        "import a.x as b, c\nfrom d.e import f\nfrom . import g\n'''\nimport h\n'''  # import i\nif 1: import j\ndef ("
    )
    assert python_imports(python) == {"a", "c", "d", "j"}
    r = "library(a); require('b', quietly=TRUE)\n# library(c)\nd::f('e::g')\nlibrary(v, character.only=TRUE); f(("
    assert r_imports(r) == {"a", "b", "d"}


@pytest.mark.parametrize(
    ("message", "package"),
    [
        ("ModuleNotFoundError: No module named 'sklearn'", ("python", "scikit-learn")),
        ("ModuleNotFoundError: No module named 'my_tool'", ("python", "my-tool")),
        ("Error in library(data.table): there is no package called ‘data.table’", ("r", "data.table")),
        ("ModuleNotFoundError: No module named 'pandas.nothing'", None),
        ("ModuleNotFoundError: No module named '_private'", None),
        ("ModuleNotFoundError: No module named 'foundry_ml'", None),
    ],
)
def test_a_failure_names_the_package_to_add(message, package):
    found = missing.behind_failure(message)
    assert (found and (found.language, found.name)) == package


@pytest.mark.parametrize(
    ("fields", "refusal"),
    [
        ({"python_packages": "# models\nxgboost>=2", "spark_settings": "spark.sql.shuffle.partitions 3"}, None),
        ({"python_packages": "https://host/a.whl"}, "is not a package"),
        ({"spark_settings": "spark.authenticate=false"}, "Flintbook sets spark.authenticate itself"),
        ({"spark_settings": "--jars x"}, "is not a setting"),
    ],
)
def test_an_admin_defines_a_profile(client, db, fields, refusal):
    client.force_login(User.objects.create_superuser("root"), backend="django.contrib.auth.backends.ModelBackend")
    page = client.post("/admin/builds/profile/add/", {"name": "Models", **fields})
    listed = client.get("/api/environment-profiles").json()
    if refusal:
        assert refusal in page.text and not listed
    else:
        assert listed[0]["definition"]["python_packages"] == {"xgboost": ">=2"}
        assert listed[0]["definition"]["spark_settings"] == {"spark.sql.shuffle.partitions": "3"}
