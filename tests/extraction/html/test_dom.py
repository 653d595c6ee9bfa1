import pytest

from tests.extraction.html.markup import document, markdown
from webreach.errors import PageTooComplex

TOO_COMPLEX = {
    "nested boxes": lambda: "<div>" * 100_000 + "x" + "</div>" * 100_000,
    "nested tables": lambda: "<table><tr><td>" * 35_000,
    "nesting that slows the parser": lambda: "<span>" * 100_000 + "</p>" * 100_000,
    "nesting at the end": lambda: "<p>x" * 100_000 + "<span>" * 50_000 + "</p>" * 50_000,
    "many elements": lambda: "<br>" * 2_000_000,
    "tags that multiply": lambda: "<p>" + "".join(f"<b id={n}>" for n in range(50)) + "<p>x" * 200_000,
    "a long base for many links": lambda: f'<base href="/{"a" * 1900}/">' + '<p><a href="x">y</a>' * 17_000,
}


@pytest.mark.parametrize("make", TOO_COMPLEX.values(), ids=TOO_COMPLEX)
def test_an_absurd_page_is_refused_with_a_next_step(make):
    with pytest.raises(PageTooComplex, match='view="raw"'):
        document(make())


@pytest.mark.parametrize(
    "opening",
    [
        "<div>",
        "<font>",
        "<b><i>",
        "<blockquote>",
        "<ul><li>",
        "<table><tr><td>",
        "<sup>",
        "<code>",
        "<math><mrow>",
        "<dl><dt>",
    ],
)
@pytest.mark.parametrize("view", ["main", "full"])
def test_hundreds_of_unclosed_tags_still_convert(opening, view):
    text = document("".join(f"{opening}word{n} " for n in range(600)), view).markdown
    assert view == "main" or all(f"word{n}" in text for n in range(600))
    assert "word" in text


def test_a_table_at_the_end_of_an_unclosed_chain_is_still_a_table():
    assert markdown("<div>" * 300 + "<table><tr><th>A<th>B<tr><td>1<td>2</table>") == "| A | B |\n|---|---|\n| 1 | 2 |"


def test_the_main_view_of_an_enormous_page_loses_only_its_landmarks():
    assert (
        document("<nav>Menu</nav><main><aside>word</aside>" + "<p>word" * 41_000, "main").markdown.split()
        == ["word"] * 41_001
    )


def test_a_page_longer_than_one_parsing_step_is_whole():
    assert markdown("".join(f"<p>{n}</p>" for n in range(35_000))).split() == [str(n) for n in range(35_000)]
