"""Writes the API's OpenAPI description, from which the front end's types are generated."""

import json
import os
import sys
import tempfile
from pathlib import Path

import django
from django.utils.module_loading import import_string

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
with tempfile.TemporaryDirectory() as home:
    os.environ.update(FLINTBOOK_HOME=home, DJANGO_SETTINGS_MODULE="flintbook.settings")
    django.setup()
    Path(sys.argv[1]).write_text(json.dumps(import_string("flintbook.api.api").get_openapi_schema()))
