import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from webreach import Settings
from webreach.config.routes import route_to
from webreach.config.training import Consents
from webreach.errors import BadSettings

KEY = "BSA-stored-0123456789abcdefgh"


def test_login_stores_a_private_key_and_logout_removes_it(command, home):
    done = command("login", "brave", stdin=KEY + "\r\n")
    assert done.returncode == 0
    assert KEY not in done.stdout + done.stderr
    assert (home / "keys.json").stat().st_mode & 0o777 == 0o600
    settings = Settings.load()
    assert settings.keys.get("brave").value == KEY
    assert KEY not in repr((settings, settings.keys, settings.keys.get("brave"), settings.keys.secrets()))
    assert command("logout", "brave").returncode == 0
    assert settings.keys.get("brave") is None


def test_the_environment_overrides_a_stored_key_and_both_stay_secret(monkeypatch):
    keys = Settings.load({"providers": {"brave": {"api_key_env": "MY_KEY"}}}).keys
    keys.store("brave", KEY)
    monkeypatch.setenv("MY_KEY", "from-the-environment\n")
    assert (keys.get("brave").value, keys.get("brave").source) == ("from-the-environment", "MY_KEY")
    assert keys.secrets().redact(f"{KEY} from-the-environment") == "[secret] [secret]"


def test_a_version_1_keys_file_opens(home):
    (home / "keys.json").write_text(json.dumps({"version": 1, "keys": {"exa": KEY}}))
    assert Settings.load().keys.get("exa").value == KEY


def test_a_damaged_keys_file_is_named_and_never_overwritten(home):
    damaged = f'{{"version": 1, "keys": {{"exa": "{KEY}"'
    (home / "keys.json").write_text(damaged)
    with pytest.raises(BadSettings, match=r"keys\.json") as caught:
        Settings.load().keys.store("brave", "another-key")
    assert KEY not in str(caught.value)
    assert (home / "keys.json").read_text() == damaged


def test_quotes_that_no_shell_removed_are_not_part_of_a_value(monkeypatch):
    monkeypatch.setenv("BRAVE_API_KEY", f'"{KEY}"')
    monkeypatch.setenv("WEBREACH_FETCH_MAX_CHARS", "'500'")
    settings = Settings.load()
    assert (settings.keys.get("brave").value, settings.fetch.max_chars) == (KEY, 500)
    assert settings.keys.secrets().found_in(KEY) == "BRAVE_API_KEY"


@pytest.mark.parametrize("url", ["redis://:p%40ss-w0rd-42@db:6379/0", "unix:///run/redis.sock?password=p%40ss-w0rd-42"])
def test_the_password_in_the_redis_address_is_a_secret_by_itself(monkeypatch, url):
    monkeypatch.setenv("WEBREACH_REDIS_URL", url)
    assert Settings().keys.secrets().found_in("try p@ss-w0rd-42") == "the password in WEBREACH_REDIS_URL"


def test_logins_at_the_same_time_lose_no_key():
    providers = ["brave", "exa", "tavily", "openai", "google", "xai"]
    with ThreadPoolExecutor(len(providers)) as pool:
        list(pool.map(lambda provider: Settings.load().keys.store(provider, KEY + provider), providers))
    assert [Settings.load().keys.get(provider).value for provider in providers] == [KEY + each for each in providers]


def test_login_reads_a_key_file_that_powershell_wrote(command):
    assert command("login", "brave", stdin=f'"{KEY}" \r\n', encoding="utf-16-le", errors="replace").returncode == 0
    assert Settings.load().keys.get("brave").value == KEY


def test_an_empty_keys_file_holds_no_key_and_a_slip_in_one_is_located(home):
    (home / "keys.json").touch()
    assert Settings.load().keys.get("exa") is None
    (home / "keys.json").write_text('{"version": 1,\n"keys": {"exa": "a",}}')
    with pytest.raises(BadSettings, match="line 2"):
        Settings.load().keys.get("exa")


@pytest.fixture
def unwritable_home(home, monkeypatch):
    """Below a file, where not even root can write."""
    (home / "file").touch()
    monkeypatch.setenv("WEBREACH_HOME", str(home / "file" / "home"))


def test_a_consent_that_cannot_be_saved_holds_for_the_run(unwritable_home, caplog):
    settings = Settings.load()
    consents, route = Consents(settings), route_to(settings, "deepseek")
    consents.give(route)
    assert consents.needed(route) is None
    assert "consent.json cannot be written" in caplog.text
    assert Consents(settings).needed(route)


def test_doctor_reports_a_log_that_cannot_be_written(unwritable_home, command):
    done = command("doctor")
    assert done.returncode == 1
    assert "log.jsonl cannot be written" in done.stdout


@pytest.mark.parametrize("password", ["48151623", "changeme"])
def test_the_gateways_own_redis_password_is_a_secret_however_weak(monkeypatch, password):
    monkeypatch.setenv("WEBREACH_REDIS_URL", f"redis://:{password}@127.0.0.1:6379/0")
    assert Settings().keys.secrets().found_in(f"try {password}") == "the password in WEBREACH_REDIS_URL"
