import pytest

from flintbook import team
from tests.support.server import Home
from tests.support.services import free_port

pytestmark = pytest.mark.no_spark

DATABASE, REDIS = "postgresql://ada:hunter2@127.0.0.1/books", "redis://:hunter2@127.0.0.1"


@pytest.mark.parametrize(
    ("database", "redis", "cause"),
    [
        (DATABASE, "", "FLINTBOOK_REDIS_URL is not set"),
        ("", REDIS, "FLINTBOOK_DATABASE_URL is not set"),
        ("postgresql://ada@127.0.0.1/books", REDIS, "FLINTBOOK_DATABASE_URL has no password"),
        (DATABASE, "redis://127.0.0.1", "FLINTBOOK_REDIS_URL has no password"),
        ("mysql://ada:hunter2@127.0.0.1/books", REDIS, "must read postgresql://"),
        ("postgresql://ada:hunter2@127.0.0.1", REDIS, "must read postgresql://"),
        (DATABASE, "redis://:hunter2/x@127.0.0.1", "percent-encoded"),
    ],
)
def test_an_address_that_is_missing_or_unsafe_is_refused_and_not_repeated(monkeypatch, capsys, database, redis, cause):
    monkeypatch.setenv(team.DATABASE, database)
    monkeypatch.setenv(team.REDIS, redis)
    with pytest.raises(SystemExit, match="2"):
        team.read_urls()
    said = capsys.readouterr().err
    assert cause in said and "hunter2" not in said


def test_a_database_that_cannot_be_used_is_refused_with_its_own_reason(tmp_path, services):
    url = services.postgres.url("postgres")
    for wrong, cause in [
        (url.replace(services.postgres.password, "wrong"), "password authentication failed"),
        (url.replace(f":{services.postgres.port}/", f":{free_port()}/"), "Connection refused"),
    ]:
        home = Home(tmp_path, DATABASE_URL=wrong, REDIS_URL=services.redis.url)
        assert cause in home.cli("show", "/P", exit_code=2).stderr


def test_a_redis_with_another_password_or_none_is_refused(services, settings, capsys):
    settings.REDIS_URL = services.redis.url.replace(services.redis.password, "wrong")
    with pytest.raises(SystemExit):
        team.check_redis()
    assert "invalid username-password" in capsys.readouterr().err
    with services.redis.connect() as client:
        client.config_set("requirepass", "")
        try:
            with pytest.raises(SystemExit):
                team.check_redis()
        finally:
            client.config_set("requirepass", services.redis.password)
    assert "Redis asked for no password" in capsys.readouterr().err


def test_a_teams_home_is_not_opened_without_its_servers(server):
    alone = Home(server.home.parent, DATABASE_URL="", REDIS_URL="")
    assert "another database" in alone.cli("collect", exit_code=2).stderr
