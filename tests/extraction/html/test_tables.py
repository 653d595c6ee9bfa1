from html import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.extraction.html.markup import PROSE, markdown, read_back


def grid(html):
    """The one table in our output, as a Markdown reader sees it."""
    (table,) = read_back(markdown(html)).select("table")
    return [[cell.text for cell in row.select("th,td")] for row in table.select("tr")]


def test_a_table_has_no_padding():
    html = "<table><caption>Fares</caption><tr><th>Route<th>Price<tr><td>North<td></table>"
    assert markdown(html) == "Fares\n\n| Route | Price |\n|---|---|\n| North | |"


def test_a_table_without_a_header_does_not_lose_a_row_to_one():
    assert grid("<table><tr><td>a<td>1<tr><td>b<td>2</table>") == [["", ""], ["a", "1"], ["b", "2"]]


def test_a_bold_first_row_is_the_header():
    assert grid("<table><tr><td><b>Name</b><td><p><b>Age</b><tr><td>Ash<td>9</table>") == [
        ["Name", "Age"],
        ["Ash", "9"],
    ]


def test_stacked_headers_name_each_column_in_full():
    html = """<table><thead><tr><th rowspan=2>Port<th colspan=2>Fare<tr><th>Adult<th>Child</thead>
    <tfoot><tr><td>All<td>9<td>5</tfoot><tbody><tr><td>Ebb<td>4<td>2</tbody></table>"""
    assert grid(html) == [["Port", "Fare / Adult", "Fare / Child"], ["Ebb", "4", "2"], ["All", "9", "5"]]


def test_an_infobox_keeps_its_title_sections_and_pairs():
    html = """<table class="infobox"><tr><th colspan=2>Skarra<tr><th>Built<td>1874
    <tr><th colspan=2>Light<tr><th>Range<td>18 miles</table>"""
    assert markdown(html) == "Skarra\n\n| | |\n|---|---|\n| Built | 1874 |\n| Light | |\n| Range | 18 miles |"


def test_a_long_merged_cell_is_not_repeated():
    assert grid(f"<table><tr><th>A<th>B<tr><td rowspan=2>{PROSE}<td>1<tr><td>2</table>")[1:] == [
        [PROSE, "1"],
        ["↑", "2"],
    ]


def test_a_rowspan_ends_with_its_row_group():
    html = "<table><thead><tr><th rowspan=5>A<th>B</thead><tr><td rowspan=0>x<td>1<tr><td>2</table>"
    assert grid(html) == [["A", "B"], ["x", "1"], ["x", "2"]]


def test_huge_spans_add_no_columns_or_rows():
    html = "<table><tr><th>A<th>B" + '<tr><td colspan="100000" rowspan="1">wide<td>end' * 1000 + "</table>"
    assert len(markdown(html)) < 30_000
    assert len(grid(f"<table><tr><th>A<th>B<tr><td rowspan={'9' * 5000}>x<td>y</table>")) == 2


def test_a_staircase_of_rowspans_stays_in_proportion_and_keeps_every_cell():
    text = markdown("<table><tr><th>A<th>B" + "<tr><td rowspan=65534>cell" * 3000 + "</table>")
    assert text.count("cell") == 3000
    assert len(text) < 100_000


def test_lists_and_short_code_in_a_cell_stay_on_its_row():
    html = "<table><tr><th>A<th>B<tr><td><ul><li>x<li>y</ul><td><pre>a | b\n  c</pre></table>"
    assert markdown(html).endswith("| - x <br> - y | `a \\| b` <br> `  c` |")


def test_a_table_of_long_programs_keeps_them_as_code_blocks_under_their_headers():
    code = "\n".join(f"step({n})" for n in range(9))
    html = f"<table><tr><th>Before<th>After<tr><td><pre>{code}</pre><td><pre>go()</pre></table>"
    assert markdown(html) == f"Before:\n\n```\n{code}\n```\n\nAfter:\n\n```\ngo()\n```"


LONG_CODE = "<pre>" + "step()\n" * 9 + "</pre>"
AWKWARD = {
    "a header over empty cells": f"<table><tr><th>ash<th>elm<tr><td><td>{LONG_CODE}</table>",
    "a header over a short row": f"<table><tr><th>ash<th>elm<tr><td>{LONG_CODE}</table>",
    "struck headers": f"<del><table><tr><th>ash<th>elm<tr><td>a<td>{LONG_CODE}</table></del>",
    "a cell that is a heading": '<table><tr><th>A<th>B<tr><td role="heading">ash<td>elm<td>c</table>',
    "a cell too deep to stay one": "<div>" * 75 + "<table><tr><th>A<th>B<tr><td>elm<td>ash" + "<span>" * 30,
    "a title over nothing": "<table><tr><th colspan=2># ash elm<tr><td><td><tr><td><td></table>",
}


@pytest.mark.parametrize("html", AWKWARD.values(), ids=AWKWARD)
def test_an_awkward_table_loses_no_word(html):
    result = read_back(markdown(html))
    assert "ash" in result.text and "elm" in result.text
    assert not result.select("h1") and "~" not in result.text


def test_only_the_first_head_moves_to_the_top():
    html = "<table><thead><tr><th>A<th>B<tbody><tr><td>1<td>2<thead><tr><th>C<th>D<tbody><tr><td>3<td>4</table>"
    assert grid(html) == [["A", "B"], ["1", "2"], ["C", "D"], ["3", "4"]]


def test_a_long_header_over_two_rows_stands_once():
    html = f"<table><tr><th rowspan=2>{PROSE}<th colspan=2>A<tr><th>B<th>C<tr><td>1<td>2<td>3</table>"
    assert grid(html)[0] == [PROSE, "A / B", "A / C"]


def test_the_cells_of_an_inner_table_form_no_markup_together():
    inner = "<table><tr><td>_<td>b_<td>&amp;copy<td>c</table>"
    assert grid(f"<table><tr><th>A<th>B<tr><td>1<td>{inner}</table>")[1][1] == "_ ; b_ ; &copy ; c"


@pytest.mark.parametrize(
    "tick",
    [
        '<svg aria-label="Yes"><path/></svg>',
        "<svg><title>Yes</title></svg>",
        '<img src="t.png" width="16" alt="Yes">',
        '<i class="fa fa-check" title="Yes"></i>',
        '<i class="tick"></i><span class="sr-only">Yes</span>',
    ],
)
def test_an_icon_in_a_cell_is_written_as_its_label(tick):
    assert grid(f"<table><tr><th>Plan<th>Backups<tr><td>Pro<td>{tick}</table>")[1] == ["Pro", "Yes"]


@pytest.mark.parametrize(
    "html",
    [
        '<div role="table"><div role="row"><span role="columnheader">A</span><span role="columnheader">B</span></div>'
        '<div role="rowgroup"><div role="row"><span role="cell">1</span><span role="cell">2</span></div></div></div>',
        '<div class="summary-table"><div class="table-header">A</div><div class="table-header">B</div>'
        '<div class="col-first">1</div><div class="col-last"><div class="block">2</div></div></div>',
        '<table class="tableblock"><colgroup><col><col></colgroup><thead><tr><th>A<th>B</thead>'
        '<tr><td><p class="tableblock">1</p><td><div class="content"><div class="paragraph"><p>2</table>',
        "<table><tr><td><table><tr><th>A<th>B<tr><td>1<td>2</table></table>",
        "<table><tr><th>A<th><th>B<tr><td>1<td>&nbsp;<td>2<tr><td colspan=3></table>",
        "<table><form><tr><th><button>A</button><th>B<tr><td>1<td>2</form></table>",
    ],
    ids=["aria", "javadoc", "asciidoc", "wrapped", "spacers", "sortable"],
)
def test_other_ways_to_write_a_table_give_the_same_one(html):
    assert markdown(html) == "| A | B |\n|---|---|\n| 1 | 2 |"


@pytest.mark.parametrize(
    "html",
    [
        '<table role="presentation"><tr><td>One<td>Two<tr><td>Three<td>Four</table>',
        '<div class="admonitionblock"><table><tr><td class="icon">'
        '<div>Note</div><td class="content">Mind it.</table></div>',
        f"<table><tr><td>Menu<td><h2>Story</h2><p>{PROSE}<tr><td>Foot<td>er</table>",
        f"<table><tr><td>ash<td>{(PROSE + '<br><br>') * 7}<tr><td>elm<td>Thanks</table>",
        "<table><tr><th>Function<tr><td><p>abs(x)<p>Absolute value<tr><td><p>ceil(x)<p>Rounds up</table>",
    ],
    ids=["declared", "asciidoc note", "page frame", "old forum", "docbook functions"],
)
def test_a_layout_table_becomes_ordinary_blocks(html):
    assert "|" not in markdown(html)


@st.composite
def tilings(draw):
    """A table of merged cells, and the name of the cell that covers each slot."""
    height, width = draw(st.integers(1, 5)), draw(st.integers(2, 5))
    slots = [[None] * width for _ in range(height)]
    html = "<table><thead><tr>" + "".join(f"<th>h{x}" for x in range(width)) + "</thead>"
    for y in range(height):
        html += "<tr>"
        for x in range(width):
            if slots[y][x] is None:
                free = next((n for n, slot in enumerate(slots[y][x:]) if slot), width - x)
                across, down = draw(st.integers(1, min(free, width - 1))), draw(st.integers(1, height - y))
                for row in slots[y : y + down]:
                    row[x : x + across] = [f"c{y}{x}"] * across
                html += f"<td colspan={across} rowspan={down}>c{y}{x}"
    return html + "</table>", slots


@given(tilings())
@settings(max_examples=150)
def test_every_slot_shows_the_cell_that_covers_it(tiling):
    html, slots = tiling
    assert grid(html)[1:] == slots


SPANS = st.sampled_from(["", "", "colspan=2", "rowspan=2", "rowspan=0", "colspan=999 rowspan=999"])
CELL_CONTENT = st.recursive(
    st.sampled_from(["", "@", "<p>@<p>@", f"@ {PROSE}", f"@{LONG_CODE}"]),
    lambda inner: st.lists(
        st.lists(st.builds("<{} {}>{}".format, st.sampled_from(["td", "th"]), SPANS, inner), max_size=3), max_size=3
    ).map(lambda rows: "<table>" + "".join("<tr>" + "".join(cells) for cells in rows) + "</table>"),
    max_leaves=9,
)


@given(CELL_CONTENT)
@settings(max_examples=100)
def test_overlapping_spans_and_nested_tables_lose_no_cell(template):
    words = [f"w{n}x" for n in range(template.count("@"))]
    text = read_back(markdown(template.replace("@", "{}").format(*words))).text
    assert [word for word in words if word not in text] == []


CELL_TEXT = st.text("ab|\\`*_[]()<>!#-: &;", min_size=1, max_size=8).map(lambda text: " ".join(text.split()) or "x")


@given(st.lists(st.tuples(CELL_TEXT, CELL_TEXT), min_size=2, max_size=4))
@settings(max_examples=200)
def test_no_text_in_a_cell_can_change_the_columns(rows):
    body = "".join(f"<tr><td>{escape(text)}<td><code>{escape(code)}</code>" for text, code in rows)
    assert grid(f"<table><tr><th>A<th>B{body}</table>")[1:] == [list(row) for row in rows]
