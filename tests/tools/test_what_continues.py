"""A model learns of a next page and of a paywall wherever it might take a result for the whole."""

from webreach import Settings, Tools

FETCH = {"allow_private": ["127.0.0.1"]}
TEXT = "<h1>Ferries</h1>" + "".join(
    f"<p>Line {n}: the ferry leaves when the tide allows it, and not before.</p>" for n in range(90)
)


async def test_the_next_page_is_named_inside_the_boundary_at_the_end_and_after_a_find(site):
    url = site.page("/list", f'{TEXT}<a rel="next" href="?page=2">Next</a>')
    async with Tools(Settings(fetch=FETCH)) as tools:
        assert "Next page" not in await tools.web_fetch(url, max_chars=1000)
        for options, advice in (({"start_index": 5000}, "To continue, fetch"), ({"find": "zebra"}, "not searched")):
            inside, outside = (await tools.web_fetch(url, **options)).split("</web-")
            assert inside.endswith(f"Next page: {url}?page=2\n")
            assert advice in outside and "page=2" not in outside and "End of the page" not in outside
        page = await tools.web.fetch(url)
        assert (page.cached, page.to_dict()["next_page"]) == (True, f"{url}?page=2")


async def test_the_next_page_counts_as_seen(site):
    url = site.page("/list", f'<link rel="next" href="/list/page/2">{TEXT}')
    later = site.page("/list/page/2", "<p>The last ferry.</p>")
    async with Tools(Settings(fetch=FETCH | {"only_seen_urls": True})) as tools:
        tools.saw(url)
        await tools.web_fetch(url)
        assert "The last ferry." in await tools.web_fetch(later)


async def test_a_paywall_is_named_at_the_start_at_the_end_and_after_a_find(site):
    url = site.page("/story", f'{TEXT}<div class="paywall">Subscribe to continue reading</div>')
    async with Tools(Settings(fetch=FETCH)) as tools:
        for options in ({"max_chars": 1000}, {"start_index": 5000}, {"find": "zebra"}):
            assert "cut short by a paywall" in await tools.web_fetch(url, **options)
