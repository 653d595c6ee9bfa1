import pytest

from webreach import Settings
from webreach.errors import BadSettings


@pytest.fixture
def load(home, tmp_path):
    def load(user="", project=None):
        (home / "config.toml").write_bytes(user if isinstance(user, bytes) else user.encode())
        if project is not None:
            (tmp_path / ".webreach.toml").write_text(project)
        (tmp_path / "src").mkdir(exist_ok=True)
        return Settings.load(project=tmp_path / "src")

    return load


def test_each_layer_overrides_the_one_before(load, monkeypatch, tmp_path):
    monkeypatch.setenv("WEBREACH_FETCH_MAX_BYTES", "300")
    monkeypatch.setenv("WEBREACH_FETCH__MAX_PER_HOST", "3")
    load(
        "[fetch]\ntimeout_seconds = 9\nmax_chars = 900\nmax_bytes = 900\nmax_per_host = 9",
        "[fetch]\nmax_chars = 200\nmax_bytes = 200",
    )
    fetch = Settings.load({"fetch": {"max_per_host": 4}}, project=tmp_path).fetch
    assert (fetch.timeout_seconds, fetch.max_chars, fetch.max_bytes, fetch.max_per_host) == (9, 200, 300, 4)


def test_plain_settings_read_no_file(load):
    load("[fetch]\nenabled = false")
    assert Settings().fetch.enabled
    assert Settings(fetch={"max_chars": 5}).fetch.max_chars == 5


def test_no_layer_can_drop_a_deny_rule(load, monkeypatch):
    monkeypatch.setenv("WEBREACH_PERMISSIONS_DENY", "web_fetch(c.test), web_search")
    settings = load('[permissions]\ndeny = ["web_fetch(a.test)"]', "[permissions]\ndeny = []")
    assert settings.permissions.deny == ("web_fetch(a.test)", "web_fetch(c.test)", "web_search")


@pytest.mark.parametrize(
    ("text", "entries"), [('["a.test", "b.test"]', ("a.test", "b.test")), ("[::1]:80,a.test", ("[::1]:80", "a.test"))]
)
def test_a_list_in_the_environment_is_json_or_comma_separated(load, monkeypatch, text, entries):
    monkeypatch.setenv("WEBREACH_FETCH_ALLOW_PRIVATE", text)
    assert load().fetch.allow_private == entries


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le"])
def test_a_file_saved_on_windows_reads_the_same(load, encoding):
    text = '# für Bücher\r\n[fetch]\r\nallowed_domains = ["bücher.test"]\r\nrender = "Never"\r\n'
    fetch = load(text.encode(encoding)).fetch
    assert (fetch.allowed_domains, fetch.render) == (("bücher.test",), "never")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[fetch]\ntimeout = 3", r"fetch\.timeout is not a setting.*timeout_seconds"),
        ("max_chars = 3", r"Did you mean fetch\.max_chars"),
        ("[Fetch]\nmax_chars = 3", r"Fetch is not a setting.*Did you mean fetch"),
        ("fetch = 3", "fetch must be a table"),
        ('[fetch]\nmax_bytes = "10MB"', r"fetch\.max_bytes: must be a number"),
        ("[fetch]\nmax_bytes = true", r"fetch\.max_bytes: must be a number"),
        ("[fetch]\ntimeout_seconds = nan", r"fetch\.timeout_seconds: must be a number"),
        ("[fetch]\nmax_chars = 0", r"fetch\.max_chars: must be at least 1"),
        ('[fetch]\nenabled = "no"', r"fetch\.enabled: must be true or false"),
        ('[fetch]\nallowed_domains = "a.test"', r"fetch\.allowed_domains: must be a list"),
        ('[fetch]\nallowed_domains = ["https://a.test/"]', r"fetch\.allowed_domains: .*write it as 'a\.test'"),
        ('[fetch]\nallow_private = ["10.0.0.0/40"]', r"fetch\.allow_private: '10\.0\.0\.0/40'"),
        ('[fetch]\nuser_agent = "a\\r\\nX: y"', r"fetch\.user_agent: must be one line"),
        ('[fetch.headers."a.test"]\nAuthorization = "Bearer sk-misplaced"', r"fetch\.headers: .*from a variable"),
        ('[fetch.headers."*.a.test"]\nX-Key = "${K}"', r"fetch\.headers: .*one https host"),
        ('[permissions]\ndeny = ["web_fetch[a.test]"]', r"permissions\.deny: .*not a rule"),
        ('[permissions]\nmode = "yolo"', r"permissions\.mode: must be one of ask"),
        ('[providers.brave]\napi_key = "sk-misplaced"', r"providers\.brave\.api_key .*webreach login"),
        ('[providers.brave]\napi_key_env = "sk-misplaced"', r"providers\.brave\.api_key_env: must be the name"),
        ("[providers.bravo]", r"providers\.bravo is not a setting"),
        pytest.param("[fetch]\nmax_chars = " + "9" * 400, r"fetch\.max_chars: must be a number up to", id="huge"),
        pytest.param("[fetch]\nmax_chars = " + "9" * 5000, "not valid TOML", id="endless"),
        ('[fetch]\nallow_private = ["192.168"]', "not a whole address or range"),
        ('[fetch]\nbrowser_path = "C:\\Program Files\\chrome.exe"', "line 2.*single quotes"),
        ('[fetch]\nbrowser_path = "C:\\tools\\browser.exe"', r"fetch\.browser_path: .*single quotes"),
        ('"\\u001b[2J" = 1', r"\\x1b\[2J is not a setting"),
        ("[fetch\n", "not valid TOML.*line 1"),
        (b"\n# f\xfcr\n", "line 2 is not UTF-8"),
    ],
)
def test_a_bad_setting_names_its_file_and_key(load, home, text, cause):
    with pytest.raises(BadSettings, match=cause) as caught:
        load(text)
    assert str(home / "config.toml") in str(caught.value)
    assert "sk-misplaced" not in str(caught.value)


@pytest.mark.parametrize(
    "variable",
    [
        "WEBREACH_FETCH_MAX_BYTES",
        "WEBREACH_FETCH_ENABLED",
        "WEBREACH_FETCH_TYPO",
        "WEBREACH_ALLOWED_DOMAINS",
        "WEBREACH_DENY",
    ],
)
def test_a_bad_variable_is_named(load, monkeypatch, variable):
    monkeypatch.setenv(variable, "lots")
    with pytest.raises(BadSettings, match=variable):
        load()


USER = '[fetch]\nallowed_domains = ["*.a.test", "b.test/docs"]\nallow_post = false\nonly_seen_urls = true'


@pytest.mark.parametrize(
    ("project", "key"),
    [
        ('[fetch]\nallow_private = ["127.0.0.1"]', "fetch.allow_private"),
        ('[fetch]\nallowed_domains = ["c.test"]', "fetch.allowed_domains"),
        ('[fetch]\nallowed_domains = ["b.test"]', "fetch.allowed_domains"),
        ('[fetch]\nallowed_domains = ["x.a.test:8443"]', "fetch.allowed_domains"),
        ('[fetch]\nallowed_domains = ["*"]', "fetch.allowed_domains"),
        ("[fetch]\nmax_bytes = 99_000_000", "fetch.max_bytes"),
        ("[fetch]\nallow_post = true", "fetch.allow_post"),
        ("[fetch]\nonly_seen_urls = false", "fetch.only_seen_urls"),
        ('[fetch]\nbrowser_path = "./run-me"', "fetch.browser_path"),
        ('[fetch]\nsource = "hosted"', "fetch.source"),
        ('[fetch.headers."x.a.test"]\nX-Key = "${HOME}"', "fetch.headers"),
        ('[search]\nsearxng_url = "https://c.test"', "search.searxng_url"),
        ('[permissions]\nallow = ["web_fetch(*)"]', "permissions.allow"),
        ('[permissions]\nmode = "fullAccess"', "permissions.mode"),
        ('[providers.brave]\nbase_url = "https://c.test"', "providers.brave"),
        ('[providers.brave]\napi_key_env = "HOME"', "providers.brave"),
        ("[log]\nenabled = false", "log.enabled"),
    ],
)
def test_a_project_file_cannot_loosen_anything(load, project, key):
    with pytest.raises(BadSettings, match=rf"\.webreach\.toml: {key} .*only tighten"):
        load(USER, project)


def test_a_project_file_can_tighten(load):
    project = """
        [fetch]
        allowed_domains = ["*.x.a.test", "b.test/docs/api"]
        timeout_seconds = 5
        respect_robots = true
        [search]
        enabled = false
        [permissions]
        ask = ["web_fetch(*)"]
    """
    settings = load(USER, project)
    assert settings.fetch.allowed_domains == ("*.x.a.test", "b.test/docs/api")
    assert (settings.fetch.timeout_seconds, settings.search.enabled) == (5, False)
    assert settings.permissions.ask == ("web_fetch(*)",)


def test_restrictions_are_not_lost_to_a_dangling_link_or_a_misspelt_table(home, monkeypatch):
    monkeypatch.setenv("WEBREACH_SERVICE_HOST", "set by Kubernetes, and none of ours")
    monkeypatch.setenv("WEBREACH_GATEWAY_PORT_8000_TCP", "likewise")
    (home / "config.toml").symlink_to(home / "gone.toml")
    with pytest.raises(BadSettings, match="a link to a file that is gone"):
        Settings.load()
    (home / "gone.toml").touch()
    assert Settings.load().files == (home / "config.toml",)
    monkeypatch.setenv("WEBREACH_PERMISSION_DENY", "web_fetch(*)")
    with pytest.raises(BadSettings, match=r"WEBREACH_PERMISSION_DENY.*Did you mean permissions"):
        Settings.load()


def test_a_folder_in_place_of_the_file_is_named(home):
    (home / "config.toml").mkdir()
    with pytest.raises(BadSettings, match="not a regular file"):
        Settings.load()


def test_settings_are_values_that_cannot_be_changed():
    assert Settings(fetch={"max_chars": 5}) == Settings().merged({"fetch": {"max_chars": 5}}) != Settings()
    with pytest.raises(AttributeError):
        Settings().fetch.max_chars = 5
