"""A site's Markdown never stands in for its page without a word, or where the page has more."""

import pytest

from tests.support.sites import article
from webreach import errors
from webreach.tools.toolbox import Toolbox

TABLE = "<table><tr><th>Plan<th>Uploads<tr><td>Harbour<td>750 MB</table>"
PAGE = article("The season ticket costs 49 EUR, and covers every crossing of the sound.", TABLE)
COPY = "# Tide tables\n\nThe season ticket costs 19 EUR, and covers every crossing of the sound.\n"
SHELL = '<html><head></head><body><div id="root"></div><script src="/app.js"></script></body></html>'


def declaring(html, href):
    return html.replace("</head>", f'<link rel="alternate" type="text/markdown" href="{href}"></head>')


def negotiating(site, markdown, html=PAGE, content_type="text/markdown"):
    def answer(exchange):
        if "text/markdown" in exchange.headers["Accept"]:
            exchange.reply(markdown, content_type=content_type, headers={"Vary": "Accept-Encoding, Accept"})
        else:
            exchange.reply(html, status=200 if html else 503)

    return site.route("/fares", answer)


@pytest.mark.parametrize("copy", [COPY, "<LimitsTable />"])
async def test_a_declared_copy_never_replaces_a_page_that_can_be_read(site, make_web, copy):
    site.page("/fares.md", copy, content_type="text/markdown")
    page = await make_web().fetch(site.page("/fares", declaring(PAGE, "/fares.md")))
    assert ("49 EUR" in page.markdown, "750 MB" in page.markdown, "19 EUR" in page.markdown) == (True, True, False)
    assert [each.path for each in site.requests] == ["/fares"]


@pytest.mark.parametrize(("path", "content_type"), [("/fares.md", "text/markdown"), ("/source", "text/plain")])
async def test_without_a_browser_a_shells_copy_is_read_and_named(site, make_web, path, content_type):
    site.page(path, COPY, content_type=content_type)
    web, url = make_web(fetch={"render": "never"}), site.page("/fares", declaring(SHELL, path))
    page = await web.fetch(url)
    assert (page.markdown, page.url, "Markdown version" in page.notes[0]) == (COPY, site.url(path), True)
    assert 'id="root"' in (await web.fetch(url, view="raw")).markdown


async def test_a_shells_copy_is_passed_over_if_elsewhere_denied_an_index_or_a_stub(sites, make_web):
    site, other = sites["a.test"], sites["b.test"]
    for path, text in {"/denied.md": COPY, "/llms.txt": COPY, "/stub.md": "<Fares />"}.items():
        site.page(path, text, content_type="text/markdown")
    site.page("/error.md", {"error": "There is no such document in this space."})
    web = make_web(fetch={"render": "never"}, permissions={"deny": ["web_fetch(a.test/denied.md)"]})
    for n, href in enumerate(
        [other.url("/page.md"), "/denied.md", "/llms.txt", "/missing.md", "/stub.md", "/error.md"]
    ):
        with pytest.raises(errors.ScriptShell):
            await web.fetch(site.page(f"/{n}", declaring(SHELL, href)))
    assert {each.path for each in site.requests if "." in each.path} == {"/missing.md", "/stub.md", "/error.md"}
    assert other.connections == 0


@pytest.mark.parametrize("content_type", ["text/markdown", "text/plain; charset=utf-8"])
async def test_negotiated_markdown_is_named_and_the_full_and_raw_views_are_the_html(site, make_web, content_type):
    web, url = make_web(), negotiating(site, COPY, content_type=content_type)
    page = await web.fetch(url)
    assert (page.markdown, len(page.notes), 'view="full"' in page.notes[0]) == (COPY, 1, True)
    full, raw = await web.fetch(url, view="full"), await web.fetch(url, view="raw")
    assert ("49 EUR" in full.markdown, "19 EUR" in full.markdown, full.notes, raw.markdown) == (True, False, (), PAGE)
    assert (await web.fetch(url, start_index=15)).markdown == COPY[15:]
    assert len(site.requests) == 2


async def test_a_refresh_holds_for_the_html_too(site, make_web):
    web, url = make_web(), negotiating(site, COPY)
    await web.fetch(url, view="full")
    await web.fetch(negotiating(site, COPY, PAGE.replace("49", "55")), refresh=True)
    assert "55 EUR" in (await web.fetch(url, view="full")).markdown


async def test_a_markdown_file_is_no_copy(site, make_web):
    web, url = make_web(), site.page("/notes.md", "<Card />", content_type="text/markdown")
    assert (await web.fetch(url)).notes == (await web.fetch(url, view="full")).notes == ()
    assert len(site.requests) == 1


async def test_a_find_that_misses_searches_the_html_and_its_offsets_work(site, make_web):
    web, url = make_web(), negotiating(site, COPY)
    assert ((await web.fetch(url, find="every crossing")).view, len(site.requests)) == ("main", 1)
    for find in ("750 MB", ["every crossing", "750 MB"], "How many uploads has the season ticket's Harbour plan?"):
        page = await web.fetch(url, find=find)
        assert ("750 MB" in page.markdown, "19 EUR" in page.markdown, page.view) == (True, False, "full")
    passage = page.passages[0]
    assert (await web.fetch(url, view=passage.view, start_index=passage.offset)).markdown.startswith(passage.text)
    assert 'view="full"' in (await Toolbox(web).call("web_fetch", {"url": url, "find": "750 MB"})).text


@pytest.mark.parametrize(
    "stub",
    [
        "",
        "---\ntitle: Fares\n---\n# Fares\n",
        "import { Fares } from './fares'\n\n<Fares plan='all'></Fares>",
        f"{COPY}\n<LimitsTable />\n",
        f"{COPY}\n{{% include fares.html %}}\n",
        "# Fares\n\nPlease view this page in your browser.",
        "Page not found.",
    ],
)
async def test_a_stub_gives_way_to_the_html(site, make_web, stub):
    page = await make_web().fetch(negotiating(site, stub))
    assert ("49 EUR" in page.markdown, "750 MB" in page.markdown, page.notes) == (True, True, ())


async def test_a_component_in_an_example_is_no_gap(site, make_web):
    copy = f"{COPY}\nWrite `<Fares />`:\n\n```jsx\n<Fares plan='all' />\n```\n"
    assert ((await make_web().fetch(negotiating(site, copy))).markdown, len(site.requests)) == (copy, 1)


async def test_when_the_html_fails_the_markdown_is_given_as_uncertain(site, make_web):
    web, url = make_web(), negotiating(site, COPY, html="")
    assert "could not be read" in (await web.fetch(url, find="750 MB")).notes[-1]
    with pytest.raises(errors.HttpError, match="503"):
        await web.fetch(url, view="full")
