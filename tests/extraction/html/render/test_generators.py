import json

import pytest
from ada_url import join_url
from hypothesis import given
from hypothesis import strategies as st

from tests.extraction.html.markup import PROSE, URL, document, markdown
from webreach.extraction.html.links import absolute

A, B = "<pre>apt add</pre>", "<pre>dnf add</pre>"
TABBED = "**Debian**\n\n```\napt add\n```\n\n**Fedora**\n\n```\ndnf add\n```"
IDIOMS = {
    "an anchor's sign before a heading": ('<h2><span aria-hidden="true">#</span>Fares</h2>', "## Fares"),
    "a link to the source, and its separator": ('<div>1.0 · <a class="srclink" href="/s">source</a></div>', "1.0"),
    "fields that touch": ('<div><span class="name">wait</span><span class="type">int</span></div>', "wait int"),
    "a drop capital": ('<div><span class="drop">O</span><span class="rest">nce</span></div>', "Once"),
    "spans set as blocks": (
        '<span style="display:block">one</span><span style="display: block">two</span>',
        "one\n\ntwo",
    ),
    "an index of a folder": (
        '<pre><a href="/a">a.tgz</a>   12K\n<a href="/b">b.tgz</a>   14K\n</pre>',
        "[a.tgz](https://site.test/a) 12K\n[b.tgz](https://site.test/b) 14K",
    ),
    "code with a link": ('<pre>see <a href="/a">a</a>\n  b</pre>', "```\nsee a\n  b\n```"),
    "code in paragraphs": (
        '<pre><span id="a">if a:<br>  b</span><span id="b">c</span></pre>',
        "```\nif a:\n  b\nc\n```",
    ),
    "a warning drawn as an icon": (
        '<div class="admonitionblock"><div class="icon"><i title="Warning"></i></div>Hot.</div>',
        "**Warning**\n\nHot.",
    ),
    "a note's number in a link": (
        '<div class="footnote"><a class="footnote-number" href="#r">1</a><div><p>Minutes.</p></div></div>',
        "[1] Minutes.",
    ),
    "headers for screen readers": (
        '<table><thead class="sr-only"><tr><th>Plan<th>Fee<tbody><tr><td>Solo<td>7</table>',
        "| Plan | Fee |\n|---|---|\n| Solo | 7 |",
    ),
    "collapsed rows": (
        '<table class="collapsible"><tr><th>Year<th>Depth<tr style="display:none"><td>1990<td>12</table>',
        "| Year | Depth |\n|---|---|\n| 1990 | 12 |",
    ),
    "a lazy image under any name": (
        '<img src="/loader.gif" data-echo="/a.jpg" alt="Weir">',
        "![Weir](https://site.test/a.jpg)",
    ),
    "tabs as web components": (
        '<x-tabs><x-tab slot="nav">Debian</x-tab><x-tab slot="nav">Fedora</x-tab>'
        f"<x-tab-panel>{A}</x-tab-panel><x-tab-panel hidden>{B}</x-tab-panel></x-tabs>",
        TABBED,
    ),
    "samples that a drop-down chooses": (
        f'<div data-os="Debian">{A}</div><div data-os="Fedora" hidden>{B}</div><p>Done.</p>',
        f"{TABBED}\n\nDone.",
    ),
    "a streamed chunk whose fallback ends at a comment": (
        '<template id="pl-1"></template><p>Wait</p><!--pl-1--><template id="1"><p>Here</p></template>'
        '<script>$df("1")</script>',
        "Here",
    ),
    "content after a request for scripts": (
        f"<noscript><p>JavaScript is off.</p><p>{PROSE}</p><p>{PROSE}!</p></noscript>",
        f"{PROSE}\n\n{PROSE}!",
    ),
}


@pytest.mark.parametrize(("html", "expected"), IDIOMS.values(), ids=IDIOMS)
def test_a_generators_idiom_is_written_as_what_it_means(html, expected):
    assert markdown(f"<body>{html}") == expected


def test_embedded_content_comes_once_and_without_menus_that_have_no_landmark():
    data = json.dumps({"@type": "Article", "headline": "Ferries", "articleBody": f"{PROSE}\n\n{PROSE}!"})
    menu = "".join(f'<a href="/{name}">{name}</a> ' for name in ("Home", "Shop", "Careers", "Contact"))
    html = f'<title>Ferries</title><script type="application/ld+json">{data}</script><div class="menu">{menu}</div>'
    assert document(html, "main").markdown == f"# Ferries\n\n{PROSE}\n\n{PROSE}!"


@given(
    st.sampled_from(["", "/", "https://a.test", "https://a.test/", "http://0x7f.a/", "https://xn--a.test/"]),
    st.lists(st.sampled_from([*"/.?#aB_~=&@:'", "..", "%2e", "443"]), max_size=8),
)
def test_an_address_is_the_one_that_a_url_parser_gives(start, rest):
    reference = start + "".join(rest)
    try:
        expected = join_url(URL, reference)
    except ValueError:
        expected = None
    assert absolute(reference, URL) == (expected if expected and expected.startswith("http") else None)


def test_a_table_that_calls_itself_navigation_is_not_main_content():
    menu = '<table summary="Navigation header"><tr><th>Fares<tr><td><a href="/a">Prev</a><th>Chapter 9<td></table>'
    assert "Chapter 9" not in document(f"{menu}<div><h2>Fares</h2><p>{PROSE}</p></div>", "main").markdown


def test_a_huge_page_is_written_whole():
    assert markdown("<p>" + "<span>a</span> " * 100_001).count("a") == 100_001


def test_a_copy_control_that_is_a_custom_element_goes():
    assert markdown("<div><pre>halt</pre><clipboard-copy>Copy</clipboard-copy></div>") == markdown("<pre>halt</pre>")


def test_the_fields_of_a_summary_stay_apart():
    assert "3.3 2032" in markdown("<details><summary><span>3.3</span><time>2032</time></summary>Fixes</details>")


def test_a_copy_control_drawn_as_a_box_or_a_link_goes():
    html = '<div role="button">Copy code</div><pre>halt</pre><a href="#">Copy to clipboard</a>'
    assert markdown(html) == markdown("<pre>halt</pre>")
