import re
from concurrent.futures import ThreadPoolExecutor
from html import escape

import pytest
import turbohtml
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.extraction.html.markup import PROSE, document, markdown, read_back
from webreach.extraction.html.convert import convert_html
from webreach.policy.display import UNSEEN

SHAPES = {
    "spaces leave emphasis": ("a<b> b </b>c", "a **b** c"),
    "empty markup goes": ('a<b> </b><a href="/x"></a><i></i>b', "a b"),
    "split emphasis joins": ("<b>un</b><strong>split</strong>", "**unsplit**"),
    "emphasis that would not parse goes": ("<b>注意：</b>本文", "注意：本文"),
    "emphasis over blocks": ("<b><p>a</p><p>b</p></b>", "**a**\n\n**b**"),
    "a struck price": ("<del>$5</del> $4", "~~$5~~ $4"),
    "line breaks": ("a<br>b<br> <br>c<br>", "a\nb\n\nc"),
    "identifiers need no escapes": (
        "snake_case, 2 * 3, a[0], x < y, R&amp;D, C:\\dir",
        "snake_case, 2 * 3, a[0], x < y, R&D, C:\\dir",
    ),
    "touching boxes": ('<span class="k">Posts</span><span class="v">37</span>', "Posts 37"),
    "a split word": ('<span class="a">un</span><span class="b">split</span>', "unsplit"),
    "scripts": (
        "H<sub>2</sub>O, x<sub>i</sub>, 2<sup>n+1</sup>, 10<sup>-3</sup>, 1<sup>st</sup>",
        "H₂O, x_i, 2^(n+1), 10^-3, 1st",
    ),
    "ruby": ("<ruby>漢<rp>(</rp><rt>かん</rt><rp>)</rp></ruby>", "漢(かん)"),
    "keys": ("<kbd><kbd>Ctrl</kbd>+<kbd>C</kbd></kbd>", "`Ctrl`+`C`"),
    "kept white space": ('<div style="white-space: pre-wrap">a\nb\n\nc</div>', "a\nb\n\nc"),
    "numbered steps": ('<ol start="9"><li>a<li>b<ul><li>c</ul><li value="20">d</ol>', "9. a\n10. b\n    - c\n20. d"),
    "a countdown": ("<ol reversed><li>a<li>b</ol>", "2. a\n1. b"),
    "lettered points": (
        '<ol type=a start=26><li> <p>one</p><ol style="LIST-STYLE: Upper-Roman" start=14><li>two</ol><li>three</ol>',
        "- z. one\n  - XIV. two\n- aa. three",
    ),
    "a sublist beside its item": ("<ul><li>a</li><ul><li>b</li></ul><li>c</li></ul>", "- a\n  - b\n- c"),
    "tasks": (
        "<ul><li><input type=checkbox disabled checked> a<li><input type=checkbox disabled> b</ul>",
        "- [x] a\n- [ ] b",
    ),
    "nested quotations": ("<blockquote><blockquote>a</blockquote><p>b</p></blockquote>c", "> > a\n>\n> b\n\nc"),
    "rules only part blocks": ("<hr>a<hr><hr>b<hr><h2>c</h2><hr>", "a\n\n---\n\nb\n\n## c"),
    "definitions": ("<dl><dt>Ebb<dd>Falling tide</dl>", "**Ebb**\n\nFalling tide"),
    "a heading by role": ('<div role="heading" aria-level="3"><b>Tides</b><br>today</div>', "### Tides today"),
    "a card links its heading": (
        '<a href="/p"><p>News</p><h3>Tides</h3><p>More</p></a>',
        "News\n\n### [Tides](https://site.test/p)\n\nMore",
    ),
    "a link over blocks is written once": ('<a href="/p"><p>a</p><p>b</p></a>', "[a](https://site.test/p)\n\nb"),
    "a bare address": ('<a href="https://x.test/a_b">https://x.test/a_b</a>', "<https://x.test/a_b>"),
    "an awkward address": ('<a href=" /a b)\n.html">x</a>', "[x](https://site.test/a%20b%29.html)"),
    "a link within the page": ('See <a href="#tides">tides</a>, <a href="page#x">x</a>', "See tides, x"),
    "a route in a fragment": ('<a href="#/guide">Guide</a>', "[Guide](https://site.test/docs/page#/guide)"),
    "links that lead nowhere": (
        '<a href="JavaScript:go()">a</a> <a href="data:text/html,x">b</a> <a href="http://[">c</a>',
        "a b c",
    ),
    "linked code": ('<code><a href="/f">f()</a></code>', "[`f()`](https://site.test/f)"),
    "the widest candidate": (
        '<img alt="a" src="data:,x" data-srcset="/s.jpg 400w, /l,1.jpg 1200w">',
        "![a](https://site.test/l,1.jpg)",
    ),
    "a picture": ('<picture><source srcset="/a.webp"><img alt="a"></picture>', "![a](https://site.test/a.webp)"),
    "an image and its noscript twin": (
        '<p><img alt="a" src="data:,x" data-src="/a.png"><noscript><img alt="a" src="/a.png"></noscript>',
        "![a](https://site.test/a.png)",
    ),
    "an image known only to noscript": (
        '<p><img alt="a" src="data:,x"><noscript><img alt="a" src="/a.png"></noscript>',
        "![a](https://site.test/a.png)",
    ),
    "a file that is named like a placeholder": (
        '<img alt="a" src="/loading-dock.png">',
        "![a](https://site.test/loading-dock.png)",
    ),
    "inline image data": ('<img alt="Chart" src="data:image/png;base64,AAAA">', "[Chart]"),
    "a thumbnail": (
        '<a href="/p"><img alt="a" src="/a.jpg"></a><div><a href="/p">b</a></div>',
        "[b](https://site.test/p)",
    ),
    "an address in another script": ('<a href="/%D0%BC%D0%B8%D1%80%20%FF">a</a>', "[a](https://site.test/мир%20%FF)"),
    "a word break in Thai": ("ภาษา\u200bไทย\u200b\u200b a\u200bb", "ภาษา\u200bไทย ab"),
    "a lightbox": ('<a href="/big.jpg"><img alt="a" src="/a.jpg"></a>', "![a](https://site.test/a.jpg)"),
    "decorations": (
        'x<img src="/d.png" alt=""><img src="/p.gif" width=1 height=1><img class="emoji" alt="🙂" src="/e.png">',
        "x🙂",
    ),
    "control characters pose as no markup": ("a\x01b\x05 \x04c\x08<b>\x0e\x0f</b>", "ab c"),
    "one tilde strikes through in GFM": ("~a~ and ~5", "~a\\~ and ~5"),
    "a symbol is no punctuation in GFM": ("€<i>(a)</i>", "€(a)"),
    "text between items": ("<ol><li>a</li>b<li>c</ol>", "1. a\n\nb\n\n2. c"),
    "a list after such text": ('<ol start="10"><li>a</li>b<ul><li>c</ul></ol>', "10. a\n\nb\n\n- c"),
    "a start that a browser reads": ('<ol start=" +03rd"><li>a</ol>', "3. a"),
    "a link that opens after text": ('a <a href="/p"><div>b</div></a>', "a\n\n[b](https://site.test/p)"),
    "linked code that would define a link": ('<b><code>]:<a href="/p"></a></code></b>', "**`]:`**"),
    "a heading that is named like a permalink": ('<h2><a href="#p">Permalinks</a></h2>', "## Permalinks"),
    "an operator that links to itself": ('<dl><dt><a href="#p">+=</a></dl>', "**+=**"),
    "such words in a sentence": ('Run <a href="#top">top</a> first. <a href="#top">Top</a>', "Run top first."),
    "control characters": ("a\x1b[31mb&#27;\u202e\u200b\xadc", "a[31mbc"),
    "a flag made of tags": (
        "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
        "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
    ),
    "a message in selectors": ("ok\U000e0158\U000e0159\U000e0158\U000e0159 ❤\ufe0f", "ok ❤\ufe0f"),
}


@pytest.mark.parametrize(("html", "expected"), SHAPES.values(), ids=SHAPES)
def test_html_becomes_the_markdown_that_a_person_would_write(html, expected):
    assert markdown(html) == expected


@pytest.mark.parametrize(
    "heading",
    [
        '<h2 id="t">Tides<a class="headerlink" href="#t" title="Permanent link">&para;</a></h2>',
        '<h2 id="t">Tides<a href="#t" class="hash-link" aria-label="Direct link">\u200b</a></h2>',
        '<div><h2>Tides</h2><a id="user-content-t" class="anchor" href="#t"><svg></svg></a></div>',
        '<h2 id="t"><a class="header" href="#t">Tides</a></h2>',
        '<h2 id="t"><a class="headerlink" href="#t">Tides</a></h2>',
        '<h2><a class="toc-backref" href="#id1" role="doc-backlink">Tides</a></h2>',
        '<h2>Tides<span><a class="mark" href="#t" id="t">#</a></span></h2>',
        '<h2 id="t"><a href="https://www.site.test/docs/page/#t">🔗</a> Tides</h2>',
        '<h2 id="t">Tides <a href="#t"><span class="sr-only">Section titled Tides</span></a></h2>',
        '<h2 id="t">Tides <a class="anchor-link" href="#t">Link to this section</a></h2>',
        '<h2 id="t">Tides <a href="#t"><img alt="link" src="/link.svg"></a></h2>',
        '<h2 id="t">Tides<button aria-label="Copy link"><i class="material-icons">link</i></button></h2>',
        '<h2 id="t">Tides<button type="button">Copy link to heading</button></h2>',
        '<h2><span class="mw-headline">Tides</span><span class="mw-editsection">[<a href="/e">edit</a>]</span></h2>',
        '<h2>Tides <a class="edit-link" href="/edit">Edit</a><button>Share</button></h2>',
        '<h2><button aria-expanded="false">Tides</button></h2>',
    ],
)
def test_a_heading_keeps_its_words_and_loses_its_controls(heading):
    assert markdown(heading) == "## Tides"


@pytest.mark.parametrize(
    ("html", "note"),
    [
        (
            '1874<sup class="reference"><a href="#cite_note-1">'
            '<span>[</span>1<span>]</span></a></sup><ol><li id="cite_note-1">'
            '<span class="mw-cite-backlink"><b><a href="#cite_ref-1">^</a></b></span> <span>Or so.</span></ol>',
            "1. Or so.",
        ),
        (
            '1874<a href="#fn1" class="footnote-ref" role="doc-noteref"><sup>1</sup></a><section><hr><ol><li id="fn1">'
            '<p>Or so.<a href="#fnref1" role="doc-backlink">↩︎</a></p></ol></section>',
            "---\n\n1. Or so.",
        ),
        (
            '1874<a class="footnote-reference brackets" href="#f1">'
            '<span>[</span>1<span>]</span></a><aside class="footnote">'
            '<span class="label"><span>[</span><a role="doc-backlink" href="#id1">1</a>'
            "<span>]</span></span><p>Or so.</p></aside>",
            "[1] Or so.",
        ),
        (
            '1874<a class="footnote-reference" href="#f1">[1]</a><table class="docutils footnote"><tr>'
            '<td class="label"><a class="fn-backref" href="#id1">[1]</a></td><td>Or so.</td></tr></table>',
            "[1] Or so.",
        ),
        (
            '1874<a href="#ftn.1" class="footnote"><sup class="footnote">[1]</sup></a><div class="footnote"><p>'
            '<a href="#id1" class="para"><sup class="para">[1] </sup></a>Or so.</p></div>',
            "[1] Or so.",
        ),
        (
            '1874<sup class="footnote">[<a class="footnote" href="#_footnotedef_1">1</a>]</sup>'
            '<div class="footnote"><a href="#_footnoteref_1">1</a>. Or so.</div>',
            "[1]. Or so.",
        ),
        ('1874<a href="#n1">1</a><p id="n1">1 Or so.</p>', "1 Or so."),
    ],
    ids=["mediawiki", "pandoc", "sphinx", "old docutils", "docbook", "asciidoc", "by hand"],
)
def test_a_footnote_keeps_its_number_apart_from_the_text(html, note):
    assert markdown(html) == f"1874[1]\n\n{note}"


def test_a_page_loses_every_character_that_counts_as_unseen():
    unseen = re.findall(f"[{UNSEEN}]", "".join(map(chr, [*range(0x10000), *range(0xE0000, 0xE1000)])))
    assert markdown("a" + "".join(character for character in unseen if not character.isspace()) + "b") == "ab"


def test_a_side_note_is_set_apart():
    html = '1874<label class="sidenote-number"></label><input type="checkbox"><span class="sidenote">Or so.</span> on'
    assert markdown(html) == "1874 (Or so.) on"


def test_anchors_give_the_offset_of_their_block():
    page = document(
        '<p>Intro<section id="wrap"><span id="old"></span><h2 id="h">Tides</h2><p>a <a name="in">b</a></p>'
        '<ul><li>c<li id="item">d</ul><h3><a id="user-content-gh" href="#gh"></a>Hub</h3>'
        '<table><tr><th>A<th>B<tr id="row"><td>1<td>2</table><p id="h">again</section>'
    )
    starts = {name: page.markdown[offset:].partition("\n")[0] for name, offset in page.anchors.items()}
    assert starts == {
        **dict.fromkeys(["wrap", "old", "h"], "## Tides"),
        **dict.fromkeys(["gh", "user-content-gh"], "### Hub"),
        "in": "a b",
        "item": "- d",
        "row": "| A | B |",
    }


def test_without_an_address_links_stay_relative():
    assert convert_html('<a href="../a b">x</a>', url=None, view="full").markdown == "[x](../a%20b)"


def test_threads_do_not_disturb_each_other():
    pages = [f"<main><h1>Page {n}</h1>" + f"<p>{PROSE} <b>{n}</b></p>" * 50 for n in range(24)]
    alone = [document(page, "main") for page in pages]
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda page: document(page, "main"), pages)) == alone


TOKENS = [
    *"ab1 .,*_`[]()<>!#-+=|~\\&;:\"'é注",
    "  ",
    "**",
    "```",
    "<b>",
    "&amp;",
    "1. ",
    "](",
    "[a]: b",
    "---",
    "~~~",
    "\x01",
    "\x08",
    "<a@b.c>",
]
TEXT = st.lists(st.sampled_from(TOKENS), max_size=6).map(lambda tokens: escape("".join(tokens)))
INLINE = st.recursive(
    TEXT | st.just("<br>") | TEXT.map("<code>{}</code>".format),
    lambda inner: st.tuples(st.sampled_from(["b", "i", "del", "span", 'a href="/x"']), st.lists(inner, max_size=3)).map(
        lambda pair: f"<{pair[0]}>{''.join(pair[1])}</{pair[0].split()[0]}>"
    ),
    max_leaves=6,
)
LINE = st.lists(INLINE, max_size=4).map("".join)
BLOCKS = st.recursive(
    st.tuples(st.sampled_from(["<p>{}</p>", "<h2>{}</h2>"]), LINE).map(lambda pair: pair[0].format(pair[1]))
    | st.lists(TEXT, max_size=3).map(lambda lines: "<pre>{}</pre>".format("\n".join(lines))),
    lambda inner: st.tuples(
        st.sampled_from(
            [
                "<blockquote>{}</blockquote>",
                "<ul><li>{}</li></ul>",
                '<ol start="7"><li>{}</li><li>z</li></ol>',
                '<ol start="9"><li>y</li>{}<li>z</li></ol>',
            ]
        ),
        st.lists(inner, max_size=3),
    ).map(lambda pair: pair[0].format("".join(pair[1]))),
    max_leaves=4,
)


def ink(node):
    return re.sub(r"[\s\x01\x08]", "", node.text)


@given(st.lists(TEXT, min_size=1, max_size=4))
@settings(max_examples=300)
def test_text_never_becomes_markup(lines):
    html = "<p>" + "<br>".join(lines)
    result = read_back(markdown(html))
    assert {element.tag for element in result.select("*")} <= {"p"}
    assert ink(result) == ink(turbohtml.parse(html))


@given(st.lists(BLOCKS, min_size=1, max_size=3).map("".join))
@settings(max_examples=250)
def test_a_markdown_reader_gets_back_every_character_and_code_block(html):
    source, result = turbohtml.parse(html), read_back(markdown(html))
    assert ink(result) == ink(source)
    assert [ink(pre) for pre in result.select("pre")] == [ink(pre) for pre in source.select("pre") if ink(pre)]
