"""The versions of the software that made a result. They are recorded once, with the module that ran its job."""

from collections.abc import Mapping

from builds.specs import Value
from runtime.protocol import Plan


class Packages(Value):
    """Every package that a module's code can load, with its version."""

    python: dict[str, str] = {}
    r: dict[str, str] = {}


class Versions(Value):
    python: str
    # One of these two is the engine.
    spark: str | None
    sail: str | None
    r: str | None
    packages: Packages

    @classmethod
    def of(cls, python: str, packages: Packages) -> "Versions":
        # Sail's client takes the place of PySpark.
        spark = packages.python.get("pyspark")
        sail = None if spark else packages.python.get("pysail")
        return cls(python=python, spark=spark, sail=sail, r=packages.r.get("base"), packages=packages)

    def used_by(self, plan: Plan) -> "Versions":
        """R counts only where it runs."""
        return self if plan.has_r else Versions.of(self.python, Packages(python=self.packages.python))

    def replaced_in(self, later: "Versions") -> list[str]:
        """The names of what has another version there, or is gone."""

        def replaced(mine: Mapping[str, str], theirs: Mapping[str, str]) -> list[str]:
            return [name for name, version in mine.items() if theirs.get(name) != version]

        return [
            *replaced({"Python": self.python}, {"Python": later.python}),
            *replaced(self.packages.python, later.packages.python),
            *replaced(self.packages.r, later.packages.r),
        ]
