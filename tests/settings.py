"""The product's settings on a throwaway home folder."""

import atexit
import os
import shutil
import tempfile

from tests.support import services
from tests.support.processes import QUICK_JAVA

_home = tempfile.mkdtemp(prefix="flintbook-tests-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
os.environ["FLINTBOOK_HOME"] = _home
os.environ.setdefault("FLINTBOOK_JAVA_OPTIONS", " ".join(QUICK_JAVA))
# Without bytecode files, each process that a test starts would compile all that it imports.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
os.environ |= {f"FLINTBOOK_{name}": value for name, value in services.default_settings().items()}

from flintbook.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
