"""A page's linked sheets are read only where a label's fate hangs on them."""

import json

import pytest

from tests.support.sites import article
from webreach.fetching import local

PROSE = "The oak oar is two metres long, varnished three times, and fits every boat that the yard has built."
BADGES = '<p><span class="badge in-stock">In stock</span> <span class="badge sold-out">Sold out</span></p>'
HIDING = ".badge.sold-out { display: none }"


def linking(html, *hrefs):
    return html.replace("</head>", "".join(f'<link rel="stylesheet" href="{each}">' for each in hrefs) + "</head>")


def product(*hrefs):
    return linking(article(PROSE, BADGES, PROSE), *hrefs)


def sheet(site, path, css, **options):
    return site.page(path, css, content_type="text/css", **options)


def paths(site):
    return [each.path for each in site.requests]


async def test_a_hidden_badge_goes_and_the_sheet_is_read_once_for_the_site(site, make_web):
    sheet(site, "/theme.css", '@import "badges.css";'), sheet(site, "/badges.css", HIDING)
    web = make_web()
    for path in ("/oar", "/mast"):
        for view in ("main", "full"):
            page = await web.fetch(site.page(path, product("/theme.css")), view=view)
            assert ("In stock" in page.markdown, "Sold out" in page.markdown, page.notes) == (True, False, ())
    assert paths(site) == ["/oar", "/theme.css", "/badges.css", "/mast"]


async def test_a_badge_that_the_sheet_shows_stays(site, make_web):
    url = site.page("/", product(sheet(site, "/theme.css", ".sold-out { color: red }")))
    assert "Sold out" in (await make_web().fetch(url)).markdown


async def test_another_page_pays_nothing(site, make_web):
    web, url = make_web(), site.page("/", linking(article(PROSE, PROSE), "/theme.css"))
    await web.fetch(url), await web.fetch(url, view="full"), await web.fetch(url, find="oar")
    assert paths(site) == ["/"]


async def test_a_badge_outside_the_main_content_is_settled_before_a_find_shows_it(site, make_web):
    html = article(*[PROSE] * 12).replace("</body>", f"<footer><nav>{BADGES}</nav></footer></body>")
    web, url = make_web(), site.page("/", linking(html, sheet(site, "/theme.css", HIDING)))
    main = await web.fetch(url)
    assert ("In stock" in main.markdown, paths(site)) == (False, ["/"])
    found = await web.fetch(url, find="In stock")
    assert ("In stock" in found.markdown, "Sold out" in found.markdown) == (True, False)
    assert "Sold out" not in (await web.fetch(url, view="full")).markdown
    assert ((await web.fetch(url)).markdown, paths(site)) == (main.markdown, ["/", "/theme.css"])


async def test_a_sheet_that_is_elsewhere_or_denied_is_not_requested_and_the_doubt_is_named(sites, make_web):
    shop, other = sites["shop.test"], sites["cdn.test"]
    away = sheet(other, "/theme.css", HIDING)
    hrefs = (away, sheet(shop, "/private/theme.css", HIDING), shop.redirect("/moved.css", away))
    page = await make_web(permissions={"deny": ["web_fetch(shop.test/private)"]}).fetch(shop.page("/", product(*hrefs)))
    assert ("Sold out" in page.markdown, "style sheets" in page.notes[0]) == (True, True)
    assert (paths(shop), other.connections) == (["/", "/moved.css"], 0)


@pytest.mark.parametrize("fault", ["hangs", "endless"])
async def test_a_sheet_that_never_ends_costs_the_site_one_bounded_try(site, make_web, monkeypatch, fault):
    def answer(exchange):
        exchange.start(content_type="text/css")
        while exchange.pause(60 if fault == "hangs" else 0):
            exchange.write(HIDING * 4000)

    monkeypatch.setattr(local, "MAX_SECONDS", 0.3 if fault == "hangs" else 60)
    web = make_web()
    for path in ("/oar", "/mast"):
        page = await web.fetch(site.page(path, product(site.route("/theme.css", answer))))
        assert ("In stock" in page.markdown, "style sheets" in page.notes[0]) == (True, True)
    assert paths(site) == ["/oar", "/theme.css", "/mast"]


async def test_a_sheet_that_decodes_to_nothing_is_cut_at_a_sheets_limit_and_not_a_documents(site, make_web, home):
    def answer(exchange):
        exchange.start(content_type="text/css", headers={"Content-Encoding": "deflate"})
        for _ in range(100):
            exchange.write(b"\0\0\0\xff\xff" * 20_000)  # empty blocks

    await make_web(mode="fullAccess").fetch(site.page("/", product(site.route("/theme.css", answer))))
    assert 2**20 < json.loads((home / "log.jsonl").read_text())["bytes_received"] < 2 * 2**20
