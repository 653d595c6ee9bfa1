import os

import pytest
import pytest_asyncio

from tests.support.webs import web_maker
from webreach import Settings
from webreach.fetching.browser import chromium
from webreach.fetching.browser.locate import find_browser, how_to_get_rendering


@pytest.fixture(scope="session")
def browser_path():
    if path := find_browser(Settings()):
        return path
    reason = f"There is no browser. {how_to_get_rendering(Settings())}"
    return pytest.fail(reason) if os.environ.get("CI") == "true" else pytest.skip(reason)


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def one_chromium(browser_path):
    browser = chromium.Chromium(browser_path, (), "en")
    yield browser
    await browser.aclose()


@pytest_asyncio.fixture(loop_scope="session")
async def make_web(sites, one_chromium, monkeypatch):
    """As the suite's, but every Web is lent the same real browser: a launch takes longer than most tests."""

    class Lent:
        def __init__(self, *_):
            self.context = one_chromium.context

        async def aclose(self):
            pass

    monkeypatch.setattr(chromium, "Chromium", Lent)
    async with web_maker(sites) as make:
        yield make
