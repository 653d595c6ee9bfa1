import time

import pytest

from tests.extraction.html.markup import PROSE, URL
from webreach.extraction.convert import convert
from webreach.extraction.job import MAX_IN_PROCESS_BYTES

SHEET = "https://site.test/a.css"
LINK = '<link rel="stylesheet" href="/a.css">'
BADGES = '<p><span class="badge">In stock</span> <span class="badge badge--sold-out">Sold out</span></p>'
HIDE, SHOW = ".badge--sold-out{display:none}", ".badge--sold-out{display:inline}"


def read(html=BADGES, head=LINK, sheets=None, view="full", after=""):
    page = f"<head>{head}</head><main><h1>Oars</h1><p>{PROSE}</p>{html}<p>{PROSE}</p></main>{after}"
    return convert(page, url=URL, content_type="text/html", view=view, sheets=sheets)


@pytest.mark.parametrize("view", ["main", "full"])
@pytest.mark.parametrize("padding", [0, MAX_IN_PROCESS_BYTES["html"]], ids=["here", "in a worker"])
def test_a_badge_that_a_linked_sheet_hides_goes_once_the_sheet_is_given(view, padding):
    first = read(view=view, after=" " * padding)
    assert "Sold out" in first.markdown
    assert first.style_sheets == (SHEET,)
    second = read(view=view, after=" " * padding, sheets={SHEET: HIDE})
    assert "In stock" in second.markdown
    assert "Sold out" not in second.markdown
    assert second.style_sheets == ()


@pytest.mark.parametrize(
    "name",
    ["sold-out", "soldout", "price__badge-sold-out", "out_of_stock", "OutOfStock", "isUnavailable", "form-error",
     "Offer_expired__a1B2c", "shop-closed", "note--hidden", "logged-in", "noResults", "onsale", "cart-empty"],
)  # fmt: skip
def test_a_state_is_known_in_every_spelling(name):
    html = f'<p>Kept</p><button>Buy</button><hr><div class="x {name}">Decoy</div>'
    assert read(html).style_sheets == (SHEET,)
    text = read(html, sheets={SHEET: f".{name}{{display:none}}"}).markdown
    assert "Kept" in text
    assert "Decoy" not in text


@pytest.mark.parametrize(
    ("html", "css"),
    [
        ('<div class="price price--on-sale"><p class="a">Kept</p><p class="b">Decoy</p></div>', ".price--on-sale .b"),
        (f'<div class="in-stock"><p>Kept {PROSE * 4}</p><p class="badge">Decoy</p></div>', ".in-stock .badge"),
        ('<p>Kept</p><div class="badges"><b class="sold-out">Decoy</b></div>', ".badges"),
        ('<button>Kept</button><div class="sold-out">Decoy</div><p>Kept</p>', ".sold-out"),
    ],
    ids=["short wrapper", "long wrapper", "hidden wrapper", "after a button"],
)
def test_the_state_and_the_rule_may_be_on_different_elements(html, css):
    assert read(html).style_sheets == (SHEET,)
    text = read(html, sheets={SHEET: css + "{display:none}"}).markdown
    assert "Kept" in text
    assert "Decoy" not in text


def test_a_badge_stays_on_a_page_that_is_in_its_state():
    css = HIDE + ".price--sold-out .badge--sold-out{display:inline}"
    assert "Sold out" in read(f'<div class="price--sold-out">{BADGES}</div>', sheets={SHEET: css}).markdown
    assert "Sold out" not in read(f'<div class="price">{BADGES}</div>', sheets={SHEET: css}).markdown


@pytest.mark.parametrize(
    "html",
    [
        '<p class="wholesale terror salesforce recommended">Text</p>',
        '<p class="overflow-hidden md:hidden hidden-xs text-success btn-success category-sale">Text</p>',
        '<p class="hidden md:block">Text</p>',
        '<pre><span class="error">Text</span></pre><div class="admonition error">Text</div>',
        f'<div class="comments-closed"><p>{PROSE * 4}</p></div>',
        '<p class="error"> </p>',
        '<p class="error" hidden>Text</p><p class="is-hidden">Text</p>',
        '<p class="error" style="display:block">Text</p>',
        f"<style>{HIDE}</style>{BADGES}",
        f"<style>{SHOW}</style>{BADGES}",
        '<div role="tabpanel" class="inactive">Text</div><div class="accordion--closed">Text</div>',
    ],
)
def test_a_page_that_leaves_no_doubt_asks_for_nothing(html):
    assert read(html).style_sheets == ()
    assert read(f'{html}<p class="expired">Over</p>').style_sheets == (SHEET,)


def test_a_rule_for_every_badge_does_not_settle_one_of_them():
    assert read(head="<style>.badge{display:inline-block}</style>" + LINK).style_sheets == (SHEET,)


def test_text_that_the_view_leaves_out_asks_for_nothing():
    footer = '<footer><nav><a href="/">Home</a><p class="form-error">Try again</p></nav></footer>'
    assert read("", after=footer, view="main").style_sheets == ()
    assert read("", after=footer, view="full").style_sheets == (SHEET,)


def test_only_sheets_for_a_desktop_screen_are_listed_in_order():
    head = """<base href="/css/"><link rel="StyleSheet" href="1.css#top">
    <style>/* @import "no.css"; */ @import url(2.css); @import "no.css" print; @import '3.css' layer(a) screen;</style>
    <link rel=stylesheet href=no.css media=print><link rel="alternate stylesheet" href=no.css>
    <link rel=stylesheet href=no.css disabled><link rel=stylesheet href=no.css media="(max-width:600px)">
    <link rel=preload as=style href=no.css><link rel=stylesheet href="data:text/css,"><link rel=stylesheet href="">
    <link rel=stylesheet href=4.css media=print onload="this.media='all'">
    <link rel=preload as=style href=5.css onload="this.rel='stylesheet'">
    <noscript><link rel=stylesheet href=no.css></noscript>"""
    assert read(head=head).style_sheets == tuple(f"https://site.test/css/{n}.css" for n in range(1, 6))


def test_linked_and_own_sheets_count_in_document_order():
    assert "Sold out" in read(head=f"{LINK}<style>{SHOW}</style>", sheets={SHEET: HIDE}).markdown
    assert "Sold out" not in read(head=f"<style>{SHOW}</style>{LINK}", sheets={SHEET: HIDE}).markdown


def test_imports_are_asked_for_once_and_count_before_the_sheet_that_imports_them():
    inner, imports = "https://site.test/parts/b.css", '@charset "utf-8";@import "parts/b.css";'
    assert read(sheets={SHEET: imports}).style_sheets == (inner,)
    assert read(sheets={}).style_sheets == (SHEET,)
    done = read(sheets={SHEET: imports, inner: '@import "../a.css";' + HIDE})
    assert done.style_sheets == ()
    assert "Sold out" not in done.markdown
    assert "Sold out" in read(sheets={SHEET: imports + SHOW, inner: HIDE}).markdown
    layered = {SHEET: '@import "parts/b.css" layer(base);' + SHOW, inner: "p " + HIDE}
    assert "Sold out" in read(sheets=layered).markdown


def test_a_linked_sheet_takes_nothing_but_the_doubtful_text():
    html = f"""{BADGES}<p class="wide">Twin</p><div class="rise">Fades in</div>
    <div class="tab-pane inactive">Second tab</div><div class="faq"><div class="is-closed">Answer</div></div>
    <div class="sale" style="transition:opacity 1s">Half price</div><div class="expired">{PROSE * 4}</div>"""
    css = HIDE + "body,main,p.wide,.inactive,.is-closed,.expired{display:none}.rise,.sale{opacity:0;transition:1s}"
    assert read(html, sheets={SHEET: css}).markdown == read(html).markdown.replace(" Sold out", "")


def test_a_large_framework_sheet_costs_little():
    rule = ".a{0} .b{0}:not(.c),.d{0}{{display:none}}@media (min-width:9px){{.e{0}{{display:flex;color:red}}}}"
    css = "".join(map(rule.format, range(10_000))) + HIDE
    started = time.process_time()
    text = read(sheets={SHEET: css}).markdown
    assert time.process_time() - started < 2
    assert "In stock" in text
    assert "Sold out" not in text
