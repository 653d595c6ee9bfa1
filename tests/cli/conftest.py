import pytest

from tests.cli.terminal import IDLE, Terminal
from tests.support.models import Answer, Call, ModelServer
from tests.support.services import Hit, LoopbackService
from tests.support.sites import article


@pytest.fixture
def model(sites):
    return ModelServer(sites.add())


@pytest.fixture
def page(site):
    return site.page("/tides", article("Spring tides follow the new and the full moon.", "Neap tides are weaker."))


@pytest.fixture
def fetch(page):
    return Answer(calls=[Call("web_fetch", {"url": page})])


@pytest.fixture
def searxng(sites, site):
    return LoopbackService(sites.add(), "searxng", [Hit("Tables", site.url("/tables"), "High water.")])


@pytest.fixture
def config(home, model, searxng):
    (home / "config.toml").write_text(
        f'# My settings\n[agent]\nmodel = "{model.spec}"\n\n{model.toml}\n'
        '[fetch]\nallow_private = ["127.0.0.1"]\nrender = "never"\n\n'
        f'[search]\nproviders = ["searxng"]  # at home\nsearxng_url = "{searxng.site.origin}"\nmin_interval_ms = 0\n'
    )
    return home / "config.toml"


@pytest.fixture
def open_loopback(home):
    (home / "config.toml").write_text('[fetch]\nallow_private = ["127.0.0.1"]\n')


@pytest.fixture
def terminal(tmp_path, config):
    opened = []

    def start(*args, **options):
        opened.append(Terminal(args, tmp_path, **options))
        return opened[-1]

    yield start
    for each in opened:
        each.close()


@pytest.fixture
def chat(terminal):
    return lambda *args, **options: terminal("chat", *args, **options).sees(IDLE)
