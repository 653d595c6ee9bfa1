import pytest

from tests.extraction.html.markup import PROSE, document

PAGE = f"<div><h1>Ferries</h1><p>{PROSE}</p><p>Tickets are sold on board, and dogs travel free.</p></div>"
NOTICE = "<p>This site uses cookies to measure audiences, and shares what it learns with 87 vendors of advertising.</p>"
WALLS = {
    "a dialog": f'<div role="dialog">{NOTICE}<button>Accept</button></div>',
    "a dialog element": "<dialog open><p>Mit Ihrer Einwilligung: 87 vendors.</p><button>Zustimmen</button></dialog>",
    "named, with a link": f'<div id="CookieDialog">{NOTICE}<a href="/ok">OK</a></div>',
    "unnamed": f'<div class="fixed z-50">{NOTICE}<div><button>Allow all</button></div></div>',
    "Russian": "<div><p>Мы используем файлы cookie, их читают 87 vendors и мы.</p><button>Принять</button></div>",
    "Japanese": "<div><p>当サイトと87 vendorsは利便性のためCookieを使用します。</p><a href=#>同意する</a></div>",
}


@pytest.mark.parametrize("wall", WALLS.values(), ids=WALLS)
def test_a_consent_wall_is_only_in_the_full_view(wall):
    assert "87 vendors" not in document(wall + PAGE, "main").markdown
    full = document(wall + PAGE, "full").markdown
    assert full.index("87 vendors") < full.index("# Ferries")


def test_a_page_that_is_only_a_consent_wall_points_to_the_full_view():
    (note,) = document(WALLS["a dialog"], "main").notes
    assert 'view="full"' in note


def test_an_article_in_a_dialog_is_not_a_wall_for_speaking_of_privacy():
    html = f'<div role="dialog"><h1>Privacy on board</h1><p>{PROSE}</p><button>Close</button></div>'
    assert PROSE in document(html, "main").markdown


def test_a_wall_does_not_hide_that_the_page_is_an_empty_shell():
    html = f'<div id="root"></div>{WALLS["a dialog"]}<script src="/app.js"></script>'
    assert document(html, "full").obstacle == "script_shell"


LONG_NOTICE = (
    "<p>We and 87 vendors use cookies to choose advertising. You may withdraw your consent at any time.</p>" * 4
)
LAYERS = {
    "with a title of its own": f'<div id="cookie-wall"><h1>Your choice</h1>{LONG_NOTICE}<button>Accept</button></div>',
    "with landmarks": f'<div role="dialog"><main>{LONG_NOTICE}</main><button>Reject</button></div>',
    "with a form": f'<div>{LONG_NOTICE}<form><input type="submit" value="Accept all"></form></div>',
    "with a drawn button": f'<div>{LONG_NOTICE}<span class="btn">Agree</span></div>',
    "without a button": f'<div class="gdpr-banner">{LONG_NOTICE}</div>',
}


@pytest.mark.parametrize("layer", LAYERS.values(), ids=LAYERS)
def test_a_wall_beside_the_page_goes_whatever_its_markup(layer):
    for html in (layer + PAGE, PAGE + layer):
        main = document(html, "main").markdown
        assert PROSE in main
        assert "87 vendors" not in main


def test_a_notice_that_only_informs_goes():
    html = f'<main><h1>Ferries</h1><p>{PROSE}</p><div class="cookie-notice">{NOTICE}</div></main>'
    assert "87 vendors" not in document(html, "main").markdown


def test_a_cookie_policy_under_its_title_stays():
    html = f"<div><h1>Cookie policy</h1><p>{PROSE}</p></div><div>{LONG_NOTICE}<a class=btn href=/y>Accept</a></div>"
    assert "87 vendors" in document(html, "main").markdown
