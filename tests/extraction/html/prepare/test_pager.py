import pytest

from tests.extraction.html.markup import PROSE
from webreach.extraction.html.convert import convert_html

SITE = "https://site.test"
TEXT = f"<main><h1>Ferries</h1>{f'<p>{PROSE} {PROSE}</p>' * 10}</main>"


def next_page(html, path="/list"):
    found = convert_html(TEXT + html, url=SITE + path, view="main").next_page
    return found and found.removeprefix(SITE)


def numbers(href, first, last):
    return "".join(f'<li><a href="{href.format(n)}">{n}</a></li>' for n in range(first, last + 1))


@pytest.mark.parametrize(
    ("path", "html", "wanted"),
    [
        ("/list", '<link rel="next" href="?page=2#top">', "/list?page=2"),
        ("/list", '<link rel="next" href="/renamed/page/2/">', "/renamed/page/2/"),
        ("/list?page=2", '<a href="?page=1">Previous</a> <a href="?page=3">Next »</a>', "/list?page=3"),
        ("/list", '<a href="/list/p2">Nächste Seite</a>', "/list/p2"),
        ("/list", '<a href="/list?start=25">Page suivante</a>', "/list?start=25"),
        ("/list", '<a href="/list?pagina=2">Siguiente</a>', "/list?pagina=2"),
        ("/list", '<a href="/list?PAGEN_1=2">Следующая</a>', "/list?PAGEN_1=2"),
        ("/news/a.html", '<a href="a_2.html">下一页</a>', "/news/a_2.html"),
        ("/story/", '<a href="/story/2/">次のページへ</a>', "/story/2/"),
        ("/", '<a href="/page/2/">« Older posts</a>', "/page/2/"),
        ("/list", '<a href="?after=t3_x">more</a>', "/list?after=t3_x"),
        ("/list", '<a href="?page=9">»</a><a href="?page=2">›</a>', "/list?page=2"),
        ("/list", '<a href="?page=2" aria-label="Next page"><svg></svg></a>', "/list?page=2"),
        ("/list", '<li class="next"><a href="?page=2"><i></i></a></li>', "/list?page=2"),
        ("/list", '<a href="?page=2" title="Neste side"><i></i></a>', "/list?page=2"),
        (
            "/list",
            '<div class="pagination"><a href="/list/b7">Next</a><a href="?pg=2">Seuraava</a></div>',
            "/list?pg=2",
        ),
        ("/list", '<p>Sivut: [1] <a href="?pg=2">2</a> <a href="?pg=3">3</a></p>', "/list?pg=2"),
        (
            "/list",
            f"<nav><ul>{numbers('?page={}', 1, 3)}<li>4</li>{numbers('?page={}', 5, 12)}</ul></nav>",
            "/list?page=5",
        ),
        ("/a", '<p class="pager"><a href="/a" aria-current="page">1</a> <a href="?k=b">2</a></p>', "/a?k=b"),
        ("/t-7-1-1.html", '<p class="pg"><b>1</b><a href="t-7-2-1.html">2</a></p>', "/t-7-2-1.html"),
        ("/", '<a href="/page/2/">Articles plus anciens</a>', "/page/2/"),
        ("/list/seite-2", '<a href="/list/seite-9">Ende</a><a href="/list/seite-3">Mehr laden</a>', "/list/seite-3"),
        ("/list", '<a href="?page=2">Last</a><a href="?page=1" rel="next">Next</a>', "/list?page=1"),
        ("/show.php?5-Tides/page2", '<a rel="next" href="?5-Tides/page3&s=a"><img></a>', "/show.php?5-Tides/page3&s=a"),
        ("/list", '<a href="?news%5BcurrentPage%5D=2">nächste</a>', "/list?news%5BcurrentPage%5D=2"),
        ("/list", '<a class="data-[disabled]:hidden" href="?start=9">Next</a>', "/list?start=9"),
        ("/list", '<p class="pagination"><a href="?c=abc">Next</a></p>', "/list?c=abc"),
        ("/wiki/Ships", '<a href="/w?title=Ships&pagefrom=B">next page</a>', "/w?title=Ships&pagefrom=B"),
    ],
)
def test_the_next_page_is_found_however_it_is_offered(path, html, wanted):
    assert next_page(html, path) == wanted


@pytest.mark.parametrize(
    ("path", "html"),
    [
        ("/2031/tides/", '<link rel="next" title="Storms" href="/2031/storms/">'),
        ("/?p=12", '<link rel="next" title="Storms" href="/?p=13">'),
        ("/post/12", '<nav class="pagination"><a rel="next" href="/post/13">Next post</a></nav>'),
        ("/guide/ch01.html", '<a rel="next" href="ch02.html">Next</a>'),
        ("/list", '<div class="carousel"><a class="next" href="?page=2">›</a></div>'),
        ("/a/12.html", '<a href="13.html">下一篇</a>'),
        ("/topic.php?t=7", '<a href="?t=9&page=2">Next</a>'),
        ("/topic.php?t=7", '<p class="pager"><a href="?t=7&view=next">Next topic</a></p>'),
        ("/list", '<a href="#slide2">Next</a>'),
        ("/list?page=3", f"<ul class='pager'>{numbers('?page={}', 1, 2)}<li>3</li><a href='?page=3'>Next</a></ul>"),
        ("/list?page=3", '<li class="disabled"><a href="?page=4">Next</a></li>'),
        ("/list", '<p class="pager"><a href="?page=9">»</a></p>'),
        ("/list", '<a href="?per_page=2">More</a>'),
        ("/list", '<a href="/other?page=2">More</a>'),
        ("/list", '<a rel="next" href="https://other.test/list?page=2">Next</a>'),
        ("/list", '<a rel="next" href="javascript:go(2)">Next</a><link rel="next" href="http://[?page=2">'),
        ("/list", '<table id="calendar"><tr><td>1</td><td><a href="/2031/03/2">2</a></td></tr></table>'),
        (
            "/forum",
            '<a href="/t/5">Tides</a> <span class="pages"><a href="/t/5">1</a> <a href="/t/5?page=2">2</a></span>',
        ),
        ("/story", '<p class="pager"><b>1</b> <a href="/story/comment-page-2">2</a></p>'),
        ("/story", f"<div>{'<a href=/x>Another story about the harbour</a>' * 4}<a href='?page=2'>Next</a></div>"),
    ],
)
def test_other_links_are_no_next_page(path, html):
    assert next_page(html, path) is None


def test_without_an_address_only_an_absolute_link_counts():
    assert convert_html('<link rel="next" href="?page=2">', url=None, view="full").next_page is None
    html = f'<link rel="next" href="{SITE}/a b?page=2">'
    assert convert_html(html, url=None, view="full").next_page == f"{SITE}/a%20b?page=2"
