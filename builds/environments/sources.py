"""The admin's settings say where packages come from. The installer gets them, and nodes don't."""

import os
import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

from django.conf import settings

LOCATIONS = re.compile(
    r"UV_(DEFAULT_INDEX|INDEX|INDEX_URL|EXTRA_INDEX_URL|FIND_LINKS)|SSL_(CERT_FILE|CERT_DIR|CLIENT_CERT)"
    r"|CURL_CA_BUNDLE|CRAN_URL"
)
OPTIONS = re.compile(
    r"UV_(INDEX_\w+_(USERNAME|PASSWORD)|INDEX_STRATEGY|EXCLUDE_NEWER|HTTP_TIMEOUT|INSECURE_HOST|NATIVE_TLS|OFFLINE"
    r"|SYSTEM_CERTS)|(?i:(HTTPS?|ALL|NO)_PROXY)"
)
CREDENTIALS = re.compile(r"(?<=://)[^/\s]+@")


def variables() -> dict[str, str]:
    # An admin who has pointed pip at their own index does not want packages from the public one.
    pips = {"UV_INDEX_URL": os.environ["PIP_INDEX_URL"]} if "PIP_INDEX_URL" in os.environ else {}
    allowed = {
        name: value for name, value in os.environ.items() if LOCATIONS.fullmatch(name) or OPTIONS.fullmatch(name)
    }
    return pips | allowed | {"CRAN_URL": settings.CRAN_URL}


def local_paths() -> list[Path]:
    """Returns the folders and files that the variables name."""
    values = " ".join(value for name, value in variables().items() if LOCATIONS.fullmatch(name))
    places = (urlsplit(re.sub(r"^[\w-]+=", "", entry)) for entry in re.split(r"[\s,]+", values))
    return [Path(unquote(place.path)) for place in places if place.scheme in ("", "file") and place.path[:1] == "/"]


def without_secrets(text: str) -> str:
    for name, value in variables().items():
        if name.endswith("_PASSWORD") and value:
            text = text.replace(value, "****")
    return CREDENTIALS.sub("****@", text)
