"""The versions of the software that made a result are recorded once, with the module that ran its job."""

from collections.abc import Mapping

from builds.specs import Value
from runtime.protocol import Plan


class Packages(Value):
    """These fields list every package that a module's code can load, with its version."""

    python: dict[str, str] = {}
    r: dict[str, str] = {}


class Versions(Value):
    python: str
    spark: str | None
    r: str | None
    packages: Packages

    @classmethod
    def of(cls, python: str, packages: Packages) -> "Versions":
        return cls(python=python, spark=packages.python.get("pyspark"), r=packages.r.get("base"), packages=packages)

    def used_by(self, plan: Plan) -> "Versions":
        """Returns the versions that the plan uses, which leaves out R unless the plan runs it."""
        return self if plan.has_r else Versions.of(self.python, Packages(python=self.packages.python))

    def replaced_in(self, later: "Versions") -> list[str]:
        """Names the software that has another version in `later`, or is gone from it."""

        def replaced(mine: Mapping[str, str], theirs: Mapping[str, str]) -> list[str]:
            return [name for name, version in mine.items() if theirs.get(name) != version]

        return [
            *replaced({"Python": self.python}, {"Python": later.python}),
            *replaced(self.packages.python, later.packages.python),
            *replaced(self.packages.r, later.packages.r),
        ]
