"""These functions find the package that provides a name which code imports."""

import re
from collections.abc import Iterable
from contextlib import suppress

from builds.environments import on_disk, provided
from builds.environments.choices import NamedPackage, PackageLanguage, PackageLock, package_name
from builds.environments.models import Environment

# These packages are not named like the modules that they install.
PYTHON_PACKAGES = {
    "Bio": "biopython",
    "bs4": "beautifulsoup4",
    "Crypto": "pycryptodome",
    "cv2": "opencv-python-headless",
    "dateutil": "python-dateutil",
    "docx": "python-docx",
    "dotenv": "python-dotenv",
    "fitz": "pymupdf",
    "git": "gitpython",
    "imblearn": "imbalanced-learn",
    "jwt": "pyjwt",
    "OpenSSL": "pyopenssl",
    "PIL": "pillow",
    "pkg_resources": "setuptools",
    "pptx": "python-pptx",
    "psycopg2": "psycopg2-binary",
    "pywt": "pywavelets",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "skopt": "scikit-optimize",
    "sksurv": "scikit-survival",
    "umap": "umap-learn",
    "yaml": "pyyaml",
}
# These names belong to another package or platform. A public index has something else under them.
NOT_PACKAGES = {
    "python": re.compile(r"(foundry|palantir)\w*|transforms|vector|google|azure|mpl_toolkits|pylab|runtime"),
    "r": re.compile(
        r"SparkR|base|compiler|datasets|graphics|grDevices|grid|methods|parallel|splines|stats4?|tools|utils"
    ),
}
FAILURES: dict[PackageLanguage, re.Pattern[str]] = {
    "python": re.compile(r"No module named '(\w+)'"),
    "r": re.compile(r"there is no package called ['‘]([\w.]+)['’]"),
}


def package_for(language: PackageLanguage, imported: str) -> NamedPackage | None:
    if not NOT_PACKAGES[language].fullmatch(imported):
        with suppress(ValueError):
            name = PYTHON_PACKAGES.get(imported, imported) if language == "python" else imported
            return NamedPackage(language=language, name=package_name(language, name))
    return None


def behind_failure(message: str) -> NamedPackage | None:
    found = ((language, pattern.search(message)) for language, pattern in FAILURES.items())
    return next((package_for(language, match[1]) for language, match in found if match), None)


def lacking(environment: Environment, language: PackageLanguage, imported: Iterable[str]) -> list[NamedPackage]:
    definition, lock = environment.read_definition(), environment.read_lock() or PackageLock()
    names = set(imported)
    if language == "python":
        names -= {*provided.python_modules(), *lock.modules}
        present = {*definition.python_packages, *lock.python, *provided.python_versions()}
    else:
        present = {*definition.r_packages, *lock.r, *(on_disk.r_packages() if names else ())}
    packages = {package for name in names if (package := package_for(language, name))}
    return sorted((package for package in packages if package.name not in present), key=lambda each: each.name.lower())
