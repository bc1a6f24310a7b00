"""These functions read the addresses of a team's PostgreSQL and Redis, and check that both can be used."""

import os
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
from django.conf import settings
from django.db import Error, connection

from flintbook.refusing import refuse

DATABASE, REDIS = "FLINTBOOK_DATABASE_URL", "FLINTBOOK_REDIS_URL"
FORMS = {DATABASE: "postgresql://USER:PASSWORD@HOST:5432/NAME", REDIS: "redis://:PASSWORD@HOST:6379/0"}
SCHEMES = {DATABASE: ("postgresql", "postgres"), REDIS: ("redis", "rediss")}
WHY_A_PASSWORD = "Code in a node can connect to it"
# As on SQLite, a writer waits a minute for its turn. A process that hangs in a transaction loses it after two.
SESSION = "-c lock_timeout=60s -c idle_in_transaction_session_timeout=120s -c jit=off"


def read_urls() -> tuple[str, str]:
    """Returns the URLs of PostgreSQL and Redis, or two empty strings for a single machine."""
    urls = {name: os.environ.get(name, "") for name in FORMS}
    if any(urls.values()):
        for name, url in urls.items():
            _check_url(name, url)
    return urls[DATABASE], urls[REDIS]


def database_settings(url: str) -> dict[str, Any]:
    given = dj_database_url.parse(url)
    options = {"connect_timeout": 10, "tcp_user_timeout": 30_000, **given.get("OPTIONS", {})}
    options["options"] = f"{SESSION} {options.get('options', '')}"
    options["pool"] = {"min_size": 1, "max_size": 24, "timeout": 60, "max_idle": 60}
    return {**given, "ENGINE": "database.postgres", "OPTIONS": options}


def require(command: str) -> None:
    if not settings.TEAM:
        refuse(f"`flintbook {command}` needs {DATABASE} and {REDIS}. On a single machine, use `flintbook start`.")


def check_postgres() -> None:
    """Checks PostgreSQL outside the pool, which would wait for a minute and then not say why it failed."""
    try:
        with connection.wrap_database_errors, connection.connect_apart() as session:  # type: ignore[attr-defined]
            asked, encoding = session.pgconn.used_password, session.info.parameter_status("server_encoding")
    except Error as error:
        refuse(f"The database of {DATABASE} can't be used: {str(error).strip()}")
    if not asked:
        refuse(f"PostgreSQL asked for no password. {WHY_A_PASSWORD}, so use scram-sha-256 in pg_hba.conf.")
    if encoding not in ("UTF8", "SQL_ASCII"):
        refuse(f"The database's encoding is {encoding}, which can't hold all text. Create it with UTF8.")


def check_redis() -> None:
    """Checks Redis's password. A Redis that is down is no reason to stop, since events then only come later."""
    import redis

    def refusal(address: str) -> redis.RedisError | None:
        try:
            with redis.Redis.from_url(address, socket_timeout=5, socket_connect_timeout=5) as client:
                client.ping()
        except redis.RedisError as error:
            return error
        return None

    parts = urlsplit(settings.REDIS_URL)
    if refusal(parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()) is None:
        refuse(f"Redis asked for no password. {WHY_A_PASSWORD}, so set requirepass.")
    if isinstance(error := refusal(settings.REDIS_URL), redis.AuthenticationError | redis.ResponseError):
        refuse(f"The Redis of {REDIS} can't be used: {error}")


def _check_url(name: str, url: str) -> None:
    """No message repeats the URL, since it holds a password."""
    if not url:
        refuse(f"{name} is not set. A team needs both {DATABASE} and {REDIS}, and a single machine neither.")
    try:
        parts = urlsplit(url)
        whole = parts.scheme in SCHEMES[name] and parts.hostname and parts.port != 0
    except ValueError:
        whole = False
    if not whole or (name == DATABASE and not parts.path.strip("/")):
        refuse(f"{name} must read {FORMS[name]}, with special characters percent-encoded.")
    if not parts.password:
        refuse(f"{name} has no password. {WHY_A_PASSWORD}, so it needs one: {FORMS[name]}")
