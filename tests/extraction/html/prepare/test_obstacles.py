import pytest

from tests.extraction.html.markup import PROSE, document

SCRIPT = '<script src="/app.js"></script>'
LOGIN = (
    '<form><label>Name <input name="user"></label><label>Password <input type="password">'
    "</label><button>Go</button></form>"
)
OBSTACLES = {
    "script_shell": [
        f'<main><div class="spinner">Loading products, one moment...</div></main>{SCRIPT}',
        '<div id="app">{{ message }}</div>' + SCRIPT,
        '<h1>Tides</h1><div id="out"></div><script>fill(document.getElementById("out"))</script>',
        f"<title>App</title><noscript>You need to enable JavaScript to run this app.</noscript>"
        f'<div id="root"></div>{SCRIPT}',
        f"<app-root>Loading...</app-root>{SCRIPT}",
        f'<header><a href="/">Home</a></header><main><div class="spinner">'
        f"</div></main><footer>© Ferries</footer>{SCRIPT}",
        f'<div id="__next"><h1>Ferries</h1><p>Loading…</p></div>{SCRIPT}',
        f'<h1>Timetable</h1><div id="app"></div>{SCRIPT}',
        f"<p>This site requires JavaScript. Please turn it on and reload the page.</p>{SCRIPT}",
        '<div id="out"></div><script>out.textContent = "made late"</script>',
    ],
    "bot_challenge": [
        "<title>Attention Required!</title><h1>Sorry, you have been blocked</h1><p>Ray ID: 8a1</p>",
        "<title>Just a moment...</title><p>Please wait while we check your browser</p>",
        "<title>Just a moment...</title><noscript>Enable JavaScript and cookies to continue</noscript>"
        "<script>window._cf_chl_opt={cType:'managed'}</script>",
        "<title>site.test</title><p>Please enable JS and disable any ad blocker</p>"
        '<script src="//ct.captcha-delivery.com/c.js"></script>',
        "<title>Making sure you're not a bot!</title><h1>Making sure you're not a bot!</h1>"
        '<script id="anubis_challenge">{}</script>'
        f"<p>{PROSE * 6}</p>",
        "<title>Security check</title><p>Please confirm that you are human.</p>"
        '<form><div class="g-recaptcha"></div></form>',
        "<title>Access Denied</title>"
        "<h1>Access Denied</h1>You don't have permission. Reference #18 https://errors.edgesuite.net/18",
        f"<title>Just a moment...</title><h1>site.test</h1>"
        f"<p>Checking your browser before accessing site.test.</p>{SCRIPT}",
    ],
    "login_wall": [
        f"<h1>Welcome back</h1><p>This page is only available to members. Enter your details below.</p>{LOGIN}",
        f"<title>Sign in - Ferries</title><h1>Welcome back</h1>{LOGIN}<a href='/reset'>Forgot it?</a>",
        f"<title>Timetable</title><p>You must be logged in to view this page.</p>{LOGIN}",
        "<title>Ferries</title><main><h1>Members</h1><p>Please sign in to continue.</p>"
        '<a href="/sso">Sign in</a></main>',
        f"<title>Anmelden</title>{LOGIN}",
        '<title>Sign in</title><h1>Sign in</h1><form><input type="email"><button>Next</button></form>',
    ],
}
PAGES = [
    "",
    "<p>OK</p>",
    f"<p>OK</p>{SCRIPT}",
    f"<h1>Closed today</h1>{SCRIPT}",
    f'<div id="root"><p>All systems normal.</p></div>{SCRIPT}',
    f'<div id="root"><p>Loading times fell by half this week.</p></div>{SCRIPT}',
    f"<h1>JavaScript tips</h1><p>JavaScript has one number type.</p>{SCRIPT}",
    f'<p>Back at nine.</p><div id="chat-root"></div><noscript>Enable JavaScript for chat.</noscript>{SCRIPT}',
    f'<img src="/comic.png" alt="A gull">{SCRIPT}',
    f'<ul><li><a href="a.tar">a.tar</a></ul>{SCRIPT}',
    f"<title>Ferries</title><h1>Ferries</h1><p>{PROSE}</p>{LOGIN}",
    f"<title>How to log in</title><h1>How to log in</h1><p>{PROSE * 4}</p>{LOGIN}",
    f'<title>Ferries</title><p>{PROSE}</p><p>You must be logged in to post a comment.</p><a href="/login">Log in</a>',
    f'<title>Contact</title><form><input type="email"><p>Confirm you are human</p>'
    f'<div class="g-recaptcha"></div></form>{SCRIPT}',
    f"<title>Just a moment</title><h1>Just a moment</h1><p>{PROSE}</p>{SCRIPT}",
    f"<title>Access denied errors</title><article>"
    f"<p>The page may ask you to verify you are human.</p></article>{SCRIPT}",
    f"<title>Notes</title><p>A challenge page sets <code>_cf_chl_opt</code> in a script.</p>{SCRIPT}",
    f'<p>{PROSE}</p><script src="/cdn-cgi/challenge-platform/scripts/jsd/main.js"></script>',
    f'<p>{PROSE}</p><script src="https://js.captcha-delivery.com/tags.js"></script>',
    f'<meta http-equiv="refresh" content="0; url=/new">{SCRIPT}',
]


@pytest.mark.parametrize(("kind", "html"), [(kind, html) for kind, pages in OBSTACLES.items() for html in pages])
def test_what_stands_in_place_of_a_page_is_named(kind, html):
    assert document(html).obstacle == kind


@pytest.mark.parametrize("html", PAGES)
def test_a_page_that_is_merely_short_or_has_a_login_box_is_a_success(html):
    assert document(html).obstacle is None
