"""These values say what an environment is asked for and what that resolves to. Only names and versions get through."""

import re
from collections.abc import Mapping
from typing import Annotated, Literal

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name
from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints

from builds.specs import DEFAULT_ENVIRONMENT, Value, digest

MAX_PACKAGES = 200
MAX_LENGTH = 100
MAX_REPOSITORIES = 10
COMMIT_DIGITS = 20

PackageLanguage = Literal["python", "r"]
NAMES = {
    "python": re.compile(r"[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?"),
    "r": re.compile(r"[A-Za-z][A-Za-z0-9.]*[A-Za-z0-9]"),
}
CLAUSES = {
    "python": re.compile(r"(==|!=|~=|<=?|>=?)[0-9][A-Za-z0-9.*+!]*"),
    "r": re.compile(r"(==|!=|<=?|>=?)[0-9]+([.-][0-9]+)+"),
}


def package_name(language: PackageLanguage, name: str) -> str:
    if len(name) > MAX_LENGTH or not NAMES[language].fullmatch(name):
        raise ValueError(f"{name[:MAX_LENGTH]!r} is not a package's name. URLs, paths and options are not accepted.")
    return canonicalize_name(name) if language == "python" else name


def _versions(language: PackageLanguage, name: str, text: str) -> str:
    """Spells a constraint in one way, so that equal requests compare equal. An empty one allows any version."""
    refusal = ValueError(f"{text[:MAX_LENGTH]!r} is not a version of {name}. Write it like 1.2.0 or >=1.2,<2.0.")
    if len(text) > MAX_LENGTH:
        raise refusal
    written = filter(None, "".join(text.split()).split(","))
    clauses = sorted({f"=={clause}" if clause[0].isdigit() else clause for clause in written}, reverse=True)
    if not all(map(CLAUSES[language].fullmatch, clauses)):
        raise refusal
    try:
        SpecifierSet(",".join(clauses) if language == "python" else "")
    except InvalidSpecifier:
        raise refusal from None
    return ",".join(clauses)


def checked(language: PackageLanguage, packages: Mapping[str, str]) -> dict[str, str]:
    if len(packages) > MAX_PACKAGES:
        raise ValueError(f"An environment can ask for at most {MAX_PACKAGES} packages in a language.")
    result: dict[str, str] = {}
    for written, versions in packages.items():
        if (name := package_name(language, written)) in result:
            raise ValueError(f"{name} is listed twice.")
        result[name] = _versions(language, name, versions)
    return dict(sorted(result.items()))


class PackageLists(Value):
    """Each list maps a package's name to its version constraint."""

    python_packages: Annotated[dict[str, str], AfterValidator(lambda packages: checked("python", packages))] = {}
    r_packages: Annotated[dict[str, str], AfterValidator(lambda packages: checked("r", packages))] = {}


class EnvironmentDefinition(Value):
    python_packages: dict[str, str] = {}
    r_packages: dict[str, str] = {}
    spark_settings: dict[str, str] = {}
    # None stands for the server's setting.
    driver_memory_mb: int | None = None
    kernel_memory_mb: int | None = None


class ProfileChoice(Value):
    name: Annotated[str, StringConstraints(min_length=1, max_length=MAX_LENGTH)]
    # The version identifies the profile as it was when it was chosen.
    version: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{32}$")]


def names_fast(profile: object) -> bool:
    """Release 0.1.0 had a built-in profile, `fast`. Its exports name it, either by itself or with its one version."""
    return profile == "fast" or (isinstance(profile, dict) and profile.get("version") == digest("fast"))


RepositoryId = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$")]
PinId = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{32}$")]


def pin_id(repository: object, commit: str, branch: str) -> str:
    """The id's first digits depend on the commit and not on the watched branch, which is no part of an environment."""
    return digest(repository, commit)[:COMMIT_DIGITS] + digest(repository, commit, branch)[COMMIT_DIGITS:]


def packages_of(environment: str) -> str:
    """Returns the id of the same environment without its shared code. Only such an environment is ever installed."""
    return environment.partition("+")[0]


class EnvironmentChoice(PackageLists):
    """A choice is a profile with packages and shared code on top of it."""

    profile: Annotated[ProfileChoice | None, BeforeValidator(lambda named: None if names_fast(named) else named)] = None
    # Every viewer of a workbook can read its choice, so a commit is named only by the id of its pin.
    shared_code: Annotated[dict[RepositoryId, PinId], Field(max_length=MAX_REPOSITORIES)] = {}

    @property
    def environment(self) -> str:
        """Returns the environment's id. It ignores the profile's name, so equal choices share one environment."""
        return f"{self.packages_id}+{digest(self.commits)[:24]}" if self.shared_code else self.packages_id

    @property
    def commits(self) -> dict[str, str]:
        """Returns a digest of each repository's commit."""
        return {repository: pin[:COMMIT_DIGITS] for repository, pin in self.shared_code.items()}

    @property
    def packages_id(self) -> str:
        parts = self.profile and self.profile.version, self.python_packages, self.r_packages
        return digest(*parts) if any(parts) else DEFAULT_ENVIRONMENT

    def differs_only_in_shared_code(self, other: "EnvironmentChoice") -> bool:
        return self.packages_id == other.packages_id and self.shared_code != other.shared_code

    @property
    def choice(self) -> "EnvironmentChoice":
        return EnvironmentChoice(**{name: getattr(self, name) for name in EnvironmentChoice.model_fields})


Word = Annotated[str, StringConstraints(pattern=r"^\w[\w.+!-]{0,199}$")]


class PackageLock(Value):
    """A lock maps each package's name to its exact version."""

    python: dict[Word, Word] = {}
    r: dict[Word, Word] = {}
    # Python can import these modules beyond those of the server's packages.
    modules: Annotated[list[str], Field(max_length=10_000)] = []


class NamedPackage(Value):
    language: PackageLanguage
    name: str
