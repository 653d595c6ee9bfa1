from tests.extraction.html.markup import PROSE, URL, document
from webreach.extraction.html.prepare.pipeline import prepare

LINKS = "".join(f'<li><a href="/{n}">Route {n}</a></li>' for n in range(20))
ARTICLE = "<h1>Ferries</h1>" + f"<p>{PROSE}</p>" * 10


def early_text(html):
    return prepare(html, URL, keeps_menus=False).body.text


def test_a_large_menu_beside_prose_is_only_in_the_full_view():
    html = f"<nav><ul>{LINKS}</ul></nav><main>{ARTICLE}</main>"
    assert "Route 7" not in early_text(html)
    assert "Route 7" in document(html, "full").markdown


def test_a_menu_inside_the_content_is_left_to_selection():
    assert "Route 7" in early_text(f"<main>{ARTICLE}<nav><ul>{LINKS}</ul></nav></main>")


def test_a_page_without_prose_keeps_its_menu_whatever_its_consent_wall_says():
    wall = '<div id="cookie-wall">' + f"<p>{PROSE}</p>" * 10 + "</div>"
    assert "Route 7" in early_text(f"<h1>Routes</h1><nav><ul>{LINKS}</ul></nav>{wall}")


def test_notes_in_a_footer_and_a_header_left_unclosed_are_not_menus():
    assert "Route 7" in early_text(f'{ARTICLE}<footer><ol class="footnotes">{LINKS}</ol></footer>')
    assert "Ferries" in early_text(f"{ARTICLE.replace('Ferries', '')}<header><ul>{LINKS}</ul><main>Ferries</main>")
