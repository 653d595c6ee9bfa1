"""A model's result is never longer than its limit, whatever it asks for."""

import re

import pytest

from tests.agent.scripted import Scripted, call
from tests.support.services import Hit, serve, settings_for
from webreach import Agent, Settings, Tools

OPEN = {"fetch": {"allow_private": ["127.0.0.1"]}}
LINES = "".join(f"Line {n}: the ferry leaves when the tide allows it.\n" for n in range(8000))


@pytest.mark.parametrize(
    ("file", "setting", "limit"),
    [("config.toml", 2000, 100_000), ("config.toml", 900_000, 100_000), (".webreach.toml", 2000, 2000)],
)
@pytest.mark.parametrize("options", [{}, {"find": "ferry"}, {"view": "raw"}])
async def test_the_cap_holds_and_is_named(site, home, file, setting, limit, options):
    (home / file).write_text(f"[fetch]\nmax_chars = {setting}")
    async with Tools(Settings.load(OPEN, project=home)) as tools:
        url = site.page("/", LINES, content_type="text/plain")
        text = await tools.web_fetch(url, max_chars=3_000_000, **options)
        assert limit * 0.8 < len(text) <= limit
        assert (f"capped at {limit}" in text, "start_index=" in text.splitlines()[-1]) == (True, True)
        assert "capped" not in await tools.web_fetch(url, max_chars=limit, **options)
        assert "capped" not in await tools.web_fetch(site.page("/short", "Noon."), max_chars=3_000_000)
        assert len((await tools.web.fetch(url)).markdown) == len(LINES)


async def test_a_search_and_a_post_are_capped_too(sites, site, home):
    (home / ".webreach.toml").write_text("[fetch]\nmax_chars = 2000")
    url = site.page("/", LINES, content_type="text/plain")
    search = serve(sites.add(), "searxng", [Hit("Ferry", url, "The ferry.")])
    async with Tools(Settings.load(OPEN | settings_for(search), project=home), mode="fullAccess") as tools:
        for text in (
            await tools.web_search("ferry tide", read=1, max_chars=50_000),
            await tools.web_post(url, "a=1", max_chars=50_000),
        ):
            assert (len(text) <= 2000, "capped at 2000" in text, "Line " in text) == (True, True, True)


@pytest.mark.parametrize("text", [LINES, "渡し船は潮が許すときに北の岸壁を出る。\n" * 8000], ids=["latin", "japanese"])
@pytest.mark.parametrize("when", ["full", "never"])
async def test_in_the_agent_a_rounds_results_share_the_room_in_the_window(site, tmp_path, text, when):
    url = site.page("/", text, content_type="text/plain")
    model = Scripted([call("web_fetch", url=url, max_chars=200_000) for _ in range(3)], "Done.", context_window=16_000)
    settings = Settings.load(OPEN | {"compaction": {"when": when}})
    async with Agent(settings, model=model, mode="fullAccess", workspace=tmp_path) as agent:
        assert (await agent.run("Read it.")).kind == "done"
    last = model.requests[-1]
    assert 16_000 * 0.5 < len(last.text.encode()) / 3 < 16_000 * 0.92
    assert all(re.search(r"context window\.\n.*To continue", each.text) for each in last.results)
