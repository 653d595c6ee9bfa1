"""Pages whose content is missing, and the short pages that look like them."""

import pytest

from tests.extraction.html.markup import PROSE, document
from webreach.errors import ScriptShell

SCRIPT = '<script src="/js/site.js"></script>'
BUNDLE = '<script src="/assets/entry-4f9a1c2b.js"></script>'
ANALYTICS = (
    '<script async src="https://www.googletagmanager.com/gtag/js?id=G-1"></script>'
    "<script>window.dataLayer = []; gtag('js', new Date())</script>"
    '<script defer src="https://plausible.io/js/script.js"></script>'
)
TOP = "<h1>Ferries</h1><p>Timetables and fares for every crossing.</p>"
NOTICE = "<h1>Closed today</h1><p>The north quay opens again on Monday at nine.</p>"
COOKIES = '<div class="x1">We use cookies to improve your visit. <button>Close</button></div>'
LINKS = "".join(f'<a href="/p{n}">Page {n}</a> ' for n in range(6))

WAITING = [
    *(
        f'<div id="{name}"></div>{SCRIPT}'
        for name in ("root", "__nuxt", "___gatsby", "appRoot", "booking-app", "content")
    ),
    *(f'<div id="app">{words}</div>{SCRIPT}' for words in ("Loading", "Wird geladen", "読み込み中", "Ielādē…")),
    f"<main></main>{SCRIPT}",
    f'<div class="app"></div>{SCRIPT}',
    f"<app-root></app-root>{SCRIPT}",
    f"<ferry-app>Loading the application</ferry-app>{SCRIPT}",
    f"<div ng-view></div>{SCRIPT}",
    f'<div id="root"><img src="/logo.svg" alt="Ferries"></div>{SCRIPT}',
    f'<div id="root"><div class="Spinner_ring__x1"></div></div>{SCRIPT}',
    f'<section><div class="skeleton"></div><div class="skeleton"></div></section>{SCRIPT}',
    f'<div class="h-4 animate-pulse"></div>{SCRIPT}',
    f'<section aria-busy="true"></section>{SCRIPT}',
    f'<span class="loader">Palun oota</span>{SCRIPT}',
    f"<p>Loading today's crossings…</p>{SCRIPT}",
    f"<div>Chargement en cours</div>{SCRIPT}",
    f'<div id="search-results"></div>{SCRIPT}',
    f'<div hx-get="/rows" hx-trigger="load"></div>{SCRIPT}',
    f'<div id="root"></div>{COOKIES}<div>© 2026 Ferries Ltd</div><div class="site-footer">{LINKS}</div>{SCRIPT}',
    f'<div id="root"></div><div id="modal-root"></div>{ANALYTICS}{SCRIPT}',
    f'<div id="crossings"></div>{BUNDLE}',
    '<div id="crossings"></div><script src="/crossings.js"></script>',
    '<div id="crossings"></div><script>draw(document.querySelector("#crossings"))</script>',
    '<ferry-times></ferry-times><script type="module" src="/t.js"></script>',
    f'<link rel="modulepreload" href="/t.js"><div id="crossings"></div>{SCRIPT}',
    f'<noscript>Please enable JavaScript.</noscript><div id="crossings"></div>{SCRIPT}',
]
WORDLESS = [
    "",
    '<div id="root"></div><div>© 2026 Ferries Ltd. All rights reserved.</div>',
    '<div id="x"></div><div>Copyright 2026 <a href="/">Ferries</a></div>',
    f'<div id="root"></div><div id="footer">Ferries Ltd, North Quay {LINKS}</div>',
    f'<div id="root"></div>{COOKIES}',
    '<a href="#main">Skip to main content</a>',
    '<a href="#inhalt">Siirry sisältöön</a><div></div>',
    "<div>Skip to main content</div>",
    "<header>Ferries</header><footer>North Quay</footer>",
    f'<nav>{LINKS * 50}</nav><div id="root"></div>',
    f"<header>{f'<div><p>Routes</p>{LINKS}</div>' * 9}</header><main></main>",
    '<img src="/first.png">',
    "<h1>Loading…</h1>",
]
SHORT = [
    NOTICE + ANALYTICS,
    NOTICE + BUNDLE,
    f'{NOTICE}<div id="app"></div>',
    f'{NOTICE}<div id="app"></div>{ANALYTICS}',
    *(
        f'{NOTICE}<div id="{name}"></div>{BUNDLE}'
        for name in ("modal-root", "portal", "fb-root", "toastContainer", "comments", "cookie-root", "map", "top")
    ),
    f'<div id="root">{NOTICE}</div><div id="layers"></div><next-route-announcer></next-route-announcer>{BUNDLE}',
    f'<main>{NOTICE}</main><div id="app"></div><p>Call 555 0100.</p>{BUNDLE}',
    f'<header>{NOTICE}</header><div class="clear"></div>{BUNDLE}',
    f'<div id="preloader"><div class="spinner"></div></div>{NOTICE}{BUNDLE}',
    f'{NOTICE}<div id="comments">Loading comments…</div>{BUNDLE}',
    f'{NOTICE}<button>Send <span class="spinner"></span></button>{BUNDLE}',
    f'{NOTICE}<div id="end"></div>{SCRIPT}',
    f'{NOTICE}<p>Year <span id="year"></span></p><script>document.getElementById("year").append(2026)</script>',
    f'<div class="page loading">{NOTICE}</div>{BUNDLE}',
    f'<div class="has-footer"><p>Back at nine.</p></div>{BUNDLE}',
    f'<div class="menu"><div>Soup 4</div><div>Bread 2</div></div>{BUNDLE}',
    f'<div class="menu">{LINKS}</div>{BUNDLE}',
    f"<h1>Loading dock</h1><p>Loading bay closed.</p>{BUNDLE}",
    f"<p>Please wait behind the yellow line.</p>{BUNDLE}",
    f'<header><div class="spinner"></div><h1>Ferries</h1>{f"<p>{PROSE * 2}</p>" * 6}{BUNDLE}',
    f'<header><div class="spinner"></div><article>{f"<p>{PROSE}</p>" * 6}</article>{BUNDLE}',
    f"<h1>Coming soon...</h1>{BUNDLE}",
    f'<h1>Fares</h1><table><tr><td>North<td>84<tr><td>South<td>61</table><div id="app"></div>{BUNDLE}',
    f'<h1>Ferries</h1><p>{PROSE * 4}</p><div id="app"></div>{BUNDLE}',
    f'<h1>{PROSE * 2}</h1><div id="app"></div>{BUNDLE}',
    f"<footer>Ferries Ltd, 555 0100</footer>{ANALYTICS}",
]


@pytest.mark.parametrize("top", [TOP, f"<header>{TOP}</header>", f'<div class="navbar">Ferries Ltd</div>{TOP}'])
@pytest.mark.parametrize("rest", WAITING)
def test_a_heading_and_a_tagline_over_a_box_that_waits_are_a_shell(top, rest):
    page = document(top + rest, "main")
    assert (page.obstacle, page.has_own_words) == ("script_shell", True)


@pytest.mark.parametrize("html", WORDLESS)
def test_a_page_with_scripts_and_no_words_of_its_own_is_a_shell(html):
    page = document(html + SCRIPT, "main")
    assert (page.obstacle, page.has_own_words) == ("script_shell", False)


@pytest.mark.parametrize("html", SHORT)
def test_a_page_that_is_merely_short_is_no_shell(html):
    page = document(html)
    assert page.obstacle is None
    assert page.markdown


@pytest.mark.parametrize("view", ["main", "full"])
@pytest.mark.parametrize(
    ("html", "reason"),
    [
        ("<title>Ferries</title>", "body is empty"),
        ("<p hidden>Draft</p>", "hidden"),
        ('<frameset><frame src="menu.html"><frame src="text.html"></frameset>', "frames other pages"),
        ('<iframe src="/text.html"></iframe>', "frames other pages"),
        ('<img src="/menu.jpg">', "only images"),
        (f'<img src="/menu.jpg">{ANALYTICS}', "only images"),
        ('<svg><path d="M0 0"/></svg>', "only images"),
        ('<a href="#main">Skip to main content</a>', "only navigation"),
        ('<div id="root">Loading…</div>', "placeholder"),
    ],
)
def test_a_page_with_no_text_and_nothing_to_render_says_why(html, reason, view):
    page = document(html, view)
    assert page.obstacle is None
    assert [reason in note for note in page.notes if "no text" in note] == [True]


@pytest.mark.parametrize("html", ["<p>OK</p>", LINKS, '<h1>Gull</h1><img src="/gull.png">'])
def test_a_page_with_a_little_text_is_not_said_to_have_none(html):
    assert document(html, "main").notes == ()


async def test_without_a_browser_a_shell_fails_and_a_short_page_does_not(site, make_web):
    web = make_web(fetch={"render": "never"})
    with pytest.raises(ScriptShell, match="JavaScript") as failure:
        await web.fetch(site.page("/shell", f'{TOP}<div id="root"></div>{SCRIPT}'))
    assert ("Timetables" in failure.value.message, "Timetables" in failure.value.quoted) == (False, True)
    page = await web.fetch(site.page("/short", f'{NOTICE}<div id="modal-root"></div>{ANALYTICS}'))
    assert "Monday at nine" in page.markdown
    assert len(site.requests) == 2
