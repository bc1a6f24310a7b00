"""The product's settings on a throwaway home folder."""

import atexit
import os
import shutil
import tempfile

from tests.support import services

_home = tempfile.mkdtemp(prefix="flintbook-tests-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
os.environ["FLINTBOOK_HOME"] = _home
# The tests' JVMs live for seconds, of which Java's optimising compiler would take half.
os.environ.setdefault("FLINTBOOK_JAVA_OPTIONS", "-XX:TieredStopAtLevel=1")
os.environ |= {f"FLINTBOOK_{name}": value for name, value in services.default_settings().items()}

from flintbook.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
