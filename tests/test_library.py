import asyncio
import gc
import subprocess
import sys

import pytest

import webreach
from tests.support.sites import article


def test_importing_is_cheap():
    script = """
import sys, webreach
assert not {"asyncio", "httpx2", "numpy", "turbohtml", "mcp", "ada_url"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


async def test_the_blocking_form_works_inside_a_running_loop_with_the_users_settings(site, home):
    url = site.page("/", article("The tide turns at noon."))
    with pytest.raises(webreach.errors.PrivateAddress):
        webreach.fetch(url)
    (home / "config.toml").write_text(f'[fetch]\nallow_private = ["{site.authority}"]')
    first = webreach.fetch(url, max_chars=15)
    rest = webreach.fetch(url, start_index=first.next_index)
    assert "The tide turns at noon." in first.markdown + rest.markdown
    assert rest.cached
    assert rest._repr_markdown_() == rest.markdown


async def test_a_web_with_empty_settings_reads_no_file(site, home):
    (home / "config.toml").write_text('[fetch]\nallow_private = ["*"]')
    (home / "keys.json").write_text("damaged")
    async with webreach.Web(webreach.Settings()) as web:
        with pytest.raises(webreach.errors.PrivateAddress):
            await web.fetch(site.url())


def test_extract_takes_bytes_or_text():
    page = article('Café hours are <a href="hours">here</a>.')
    for body in (page, page.encode("cp1252")):
        document = webreach.extract(body, url="https://a.test/docs/", content_type="text/html; charset=latin1")
        assert "Café hours are [here](https://a.test/docs/hours)." in document.markdown
        assert document.title == "Tide tables"
    assert "(https://a.test/docs/hours)" in webreach.extract(page, url="a.test/docs/").markdown


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
def test_one_web_survives_a_new_event_loop_for_each_call(site):
    web, url = webreach.Web(webreach.Settings(fetch={"allow_private": ["127.0.0.1"]})), site.page("/", "A page.")
    assert [asyncio.run(web.fetch(url, refresh=True)).markdown for _ in range(3)] == ["A page."] * 3
    asyncio.run(web.aclose())
    gc.collect()  # the dead loops' sockets complain here, where that is expected


async def test_plausible_mistakes_are_usage_errors():
    for mistake in (lambda: webreach.Web({}), lambda: webreach.Settings.load("config.toml")):
        with pytest.raises(webreach.errors.UsageError):
            mistake()
    for options in ({"headers": ["A: b"]}, {"method": 1}, {"body": {"a": 1}}, {"max_chars": "5"}):
        with pytest.raises(webreach.errors.UsageError):
            await webreach.Web().fetch("https://a.test/", **options)
