import pytest

from tests.extraction.html.markup import PROSE
from webreach.extraction.html.prepare.pipeline import prepare

LINKS = "<ul>" + "<li><a href=/more>Careers</a></li>" * 60 + "</ul>"


def footer_of(line):
    html = f"<main>{f'<p>{PROSE}</p>' * 20}</main><footer><div>{LINKS}<div><h4>Pier</h4>{line}</div></div></footer>"
    return prepare(html, None, keeps_menus=False).body.select_one("footer").text


@pytest.mark.parametrize("line", ["(555) 010-0199", "Tel. 030 / 1234567", "Open 9:00 to 17:00", "Kai 4, 24103 Kiel"])
def test_an_emptied_footer_keeps_the_ways_to_get_in_touch(line):
    assert footer_of(line) == f"Pier{line}"


@pytest.mark.parametrize("line", ["© 2030 Harbour Board", "© 1999 - 2030", "Version 2.1"])
def test_other_small_print_goes_with_the_links(line):
    assert footer_of(line) == ""
