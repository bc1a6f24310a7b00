"""These are Django's settings and Flintbook's own. docs/administration.md explains each environment variable."""

import os
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit

from flintbook import cluster, team
from flintbook.home import secret_key
from flintbook.location import locate_home


def number(name: str, default: int) -> int:
    value = os.environ.get(f"FLINTBOOK_{name}", str(default))
    if not value.isdecimal():
        raise SystemExit(f"FLINTBOOK_{name} must be a whole number, not {value!r}.")
    return int(value)


PACKAGE = Path(__file__).parent
# A checkout has `templates` and `static` at its top. A wheel has them in this package, so as to claim no such names.
ROOT = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent
DATABASE_URL, REDIS_URL = team.read_urls()
TEAM = bool(DATABASE_URL)
HOME = locate_home()

EXAMPLE = bool(number("EXAMPLE", 1))
SPARE_MODULES = number("SPARE_MODULES", 1)
MAX_MODULES = number("MAX_MODULES", 6)
MODULE_IDLE_SECONDS = number("MODULE_IDLE_SECONDS", 30 * 60)
JOB_TIME_LIMIT_SECONDS = number("JOB_TIME_LIMIT_SECONDS", 6 * 60 * 60)
KERNEL_MEMORY_MB = number("KERNEL_MEMORY_MB", 8192)
DRIVER_MEMORY_MB = number("DRIVER_MEMORY_MB", 4096)
JAVA_OPTIONS = os.environ.get("FLINTBOOK_JAVA_OPTIONS", "").split()
ANCESTOR_CACHE_MB = number("ANCESTOR_CACHE_MB", 2048)
SPARK_MASTER, SPARK_SETTINGS = cluster.read_settings()
CLUSTER_INPUT_MB = number("CLUSTER_INPUT_MB", 1024)
INSTALL_TIME_LIMIT_SECONDS = number("INSTALL_TIME_LIMIT_SECONDS", 30 * 60)
CRAN_URL = os.environ.get("FLINTBOOK_CRAN_URL", "https://cloud.r-project.org")
LEASE_SECONDS = max(1, number("LEASE_SECONDS", 15))
MAX_UPLOAD_MB = number("MAX_UPLOAD_MB", 20 * 1024)
RETENTION_DAYS = number("RETENTION_DAYS", 30)
UPLOAD_RETENTION_DAYS = number("UPLOAD_RETENTION_DAYS", 0)

PUBLIC_URL = os.environ.get("FLINTBOOK_PUBLIC_URL", "").rstrip("/")
EMAIL_HOST = os.environ.get("FLINTBOOK_EMAIL_HOST", "")
EMAIL_PORT = number("EMAIL_PORT", 587)
EMAIL_HOST_USER = os.environ.get("FLINTBOOK_EMAIL_USER", "")
EMAIL_HOST_PASSWORD = os.environ.get("FLINTBOOK_EMAIL_PASSWORD", "")
EMAIL_USE_SSL = EMAIL_PORT == 465
EMAIL_USE_TLS = bool(number("EMAIL_TLS", 1)) and not EMAIL_USE_SSL
EMAIL_TIMEOUT = 15
DEFAULT_FROM_EMAIL = os.environ.get("FLINTBOOK_EMAIL_FROM", "flintbook@localhost")

SECRET_KEY = secret_key(HOME)
DEBUG = False
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", urlsplit(PUBLIC_URL).hostname or "localhost"]
# The server itself speaks plain HTTP, so an https address means that a proxy stands before it.
BEHIND_PROXY = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = PUBLIC_URL.startswith("https://")
DATA_UPLOAD_MAX_MEMORY_SIZE = 16 * 1024 * 1024

OWN_APPS = [
    "flintbook",
    "accounts",
    "catalog",
    "notifications",
    "builds",
    "connections",
    "health",
    "ontology",
    "workbook",
    "repositories",
    "exchange",
    "lineage",
    "operations",
]
INSTALLED_APPS = [
    *OWN_APPS,
    "axes",
    "guardian",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "flintbook.static_files.middleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]

AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
    "guardian.backends.ObjectPermissionBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{rule}Validator"}
    for rule in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
ANONYMOUS_USER_NAME = None
LOGIN_URL = "/sign-in"
LOGIN_REDIRECT_URL = "/"
LOGOUT_REDIRECT_URL = LOGIN_URL
CSRF_FAILURE_VIEW = "accounts.views.form_expired"
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=10)
# A lockout goes by name and address together, so that one person's mistakes lock nobody else out.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_LOCKOUT_TEMPLATE = "accounts/locked.html"
AXES_DISABLE_ACCESS_LOG = True

ROOT_URLCONF = "flintbook.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ROOT / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

SQLITE = {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": HOME / "flintbook.sqlite3",
    # SQLite has no row locks, so every write transaction takes the one write lock up front.
    "OPTIONS": {"transaction_mode": "IMMEDIATE", "timeout": 60, "init_command": "PRAGMA journal_mode=WAL"},
    "TEST": {"NAME": HOME / "test.sqlite3"},
}
DATABASES = {"default": team.database_settings(DATABASE_URL) if TEAM else SQLITE}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

TIME_ZONE = "UTC"
USE_TZ = True
USE_I18N = False

STATIC_URL = "/static/"
STATICFILES_DIRS = [ROOT / "static"]
SERVESTATIC_USE_FINDERS = True
SERVESTATIC_IMMUTABLE_FILE_TEST = r"^/static/dist/assets/"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django.request": {"level": "ERROR"}},
}
