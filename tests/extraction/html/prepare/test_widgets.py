"""What a page shows by other means than text: frames, icons, controls, diagrams and lines through words."""

import pytest

from tests.extraction.html.markup import PROSE, document, markdown


def shown(html):
    """What the markup adds between two paragraphs."""
    return markdown(f"<p>{PROSE}</p>{html}<p>End.</p>").removeprefix(PROSE).removesuffix("End.").strip()


def drawing(path):
    return f'<svg viewBox="0 0 24 24" aria-hidden="true"><path d="{path}"/></svg>'


def cell(html):
    return shown(f"<table><tr><th>Plan<th>Backups<tr><td>Pro<td>{html}<tr><td>Free<td>1</table>").split("|")[8].strip()


@pytest.mark.parametrize(
    ("html", "label", "url"),
    [
        ('<iframe src="about:blank" data-lazy-src="/map" title="Quay"></iframe>', "Quay", "/map"),
        ('<iframe src="/video/7" title="YouTube video player"></iframe>', "Video", "/video/7"),
        ('<iframe src="/embed/track/7" height="80"></iframe>', "Embedded page", "/embed/track/7"),
        (f'<iframe src="/e" title="{PROSE}"></iframe>', "The ferry leaves the north quay at seven and is…", "/e"),
        ('<video controls><source src="/a.mp4">No player</video>', "Video", "/a.mp4"),
        ('<audio controls src="/a.mp3"></audio>', "Audio", "/a.mp3"),
        ('<object data="/fares.pdf"><embed src="/fares.pdf"></object>', "Embedded page", "/fares.pdf"),
        ('<amp-iframe src="/chart" width="600" height="400"></amp-iframe>', "Embedded page", "/chart"),
        ('<script src="/gist/4f.js"></script>', "Embedded code", "/gist/4f"),
    ],
)
def test_what_is_embedded_becomes_a_link(html, label, url):
    assert shown(html) == f"[{label}](https://site.test{url})"


def test_a_player_that_loads_on_a_click_links_to_its_video():
    assert "youtube.com/watch?v=k3X" in shown('<lite-youtube videoid="k3X"><button>Play</button></lite-youtube>')


def test_a_frame_stays_in_the_main_view_with_the_text_around_it():
    frames = '<iframe src="/inside"></iframe>', '<aside><a href="/">Home</a><iframe src="/beside"></iframe></aside>'
    text = document(f"<article><h1>Ferry</h1><p>{PROSE * 3}{frames[0]}<p>{PROSE}</article>{frames[1]}", "main").markdown
    assert "/inside" in text
    assert "/beside" not in text


@pytest.mark.parametrize(
    "html",
    [
        '<iframe src="/x" width="1" height="1"></iframe>',
        '<iframe src="/x" style="width:0;height:0;border:0"></iframe>',
        '<iframe src="/x" hidden></iframe>',
        '<style>.a iframe{display:none}</style><div class="a"><iframe src="/x"></iframe></div>',
        '<style>.a{display:none}</style><div class="a"><iframe src="/x"></iframe></div>',
        '<iframe src="/x" width="300" height="250"></iframe>',
        '<div class="ad-slot"><iframe src="/x"></iframe></div>',
        '<iframe src="/x" title="Advertisement"></iframe>',
        '<iframe src="/plugins/like.php"></iframe>',
        '<iframe src="javascript:false"></iframe>',
        '<video autoplay muted loop src="/waves.mp4"></video>',
        '<audio src="/ping.mp3"></audio>',
        '<script src="/register.js"></script>',
    ],
)
def test_advertisements_trackers_and_decorations_get_no_link(html):
    assert shown(html) == ""


@pytest.mark.parametrize(
    ("icon", "sign"),
    [
        ('<i class="fa-solid fa-circle-check text-success"></i>', "✓"),
        ('<i class="fas fa-times"></i>', "✗"),
        ('<i class="bi bi-x-lg"></i>', "✗"),
        ('<i class="bi bi-dash"></i>', "–"),
        ('<span class="material-symbols-outlined">check_circle</span>', "✓"),
        ("<mat-icon>close</mat-icon>", "✗"),
        ('<svg data-testid="CheckIcon"></svg>', "✓"),
        ('<svg><use xlink:href="/sprite.svg#icon-cross"></use></svg>', "✗"),
        ('<img src="/img/tick-green.png" alt="">', "✓"),
        ('<div><span class="mark mark--not-included"></span></div>', "✗"),
        ('<ion-icon name="checkmark-outline"></ion-icon>', "✓"),
        ('<svg><polyline points="20 6 9 17 4 12"/></svg>', "✓"),
        ('<svg><line x1="18" y1="6" x2="6" y2="18"/><line x1="6" y1="6" x2="18" y2="18"/></svg>', "✗"),
        (drawing("m4 13 6 6 9-14"), "✓"),
        (drawing("M9 12l2 2 4-4m6 2a9 9 0 11-18 0 9 9 0 0118 0z"), "✓"),
        (drawing("M17 4a1 1 0 01.1 1l-8 10.5a1 1 0 01-1.1.1l-4.5-4.5a1 1 0 011-1l4 3.9 7.5-9.8a1 1 0 011-.2z"), "✓"),
        (drawing("M6 18L18 6M6 6l12 12"), "✗"),
        (drawing("M19 6.4L17.6 5 12 10.6 6.4 5 5 6.4 10.6 12 5 17.6 6.4 19 12 13.4 17.6 19 19 17.6 13.4 12z"), "✗"),
        (drawing("M5 12h14"), "–"),
        (drawing("m6 9 6 6 6-6"), ""),
        (drawing("M12 5v14M5 12h14"), ""),
        (drawing("M4 4h16v16H4z"), ""),
        (drawing("M1 a 1 e-. z Z l"), ""),
        ('<i class="fa-brands fa-x-twitter"></i>', ""),
        ('<span class="space-x-2 no-wrap"></span>', ""),
        ('<button><i class="fa fa-times"></i></button>', ""),
        ('<img src="/clear.gif">', ""),
        ('<i class="fa fa-check" hidden></i>', ""),
        ('<style>.off{display:none}</style><i class="fa fa-check off"></i>', ""),
    ],
)
def test_an_icon_alone_in_a_cell_is_written_as_its_sign(icon, sign):
    assert cell(icon) == sign


YES, NO = '<i class="fa fa-check"></i>', '<i class="fa fa-xmark"></i>'


@pytest.mark.parametrize(
    ("html", "text"),
    [
        (f"<ul><li>{YES}Backups<li>{NO}Audit log</ul>", "- ✓ Backups\n- ✗ Audit log"),
        (f"<ul><li>{NO}Meals<li>{NO}Tips</ul>", "- ✗ Meals\n- ✗ Tips"),
        (f"<ul><li>{YES}Meals<li>{YES}Tips</ul>", "- Meals\n- Tips"),
        (f"<ul><li>Red{NO}<li>Blue{NO}</ul>", "- Red\n- Blue"),
        (f"<div><div>{YES}<p>A</div><div>{YES}<p>B</div><div>{NO}<p>C</div></div>", "✓ A\n\n✓ B\n\n✗ C"),
        (f"<div><span>Backups</span><span>{YES}</span><span>{YES}</span></div>", "Backups ✓ ✓"),
        (f"<div><p>{YES}Added<p>{NO}</div>", "Added"),
    ],
)
def test_signs_in_a_list_are_written_where_they_set_items_apart(html, text):
    assert shown(html) == text


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ('<div role="img" aria-label="Rated 4.5 out of 5"><svg></svg><svg></svg></div>', "Rated 4.5 out of 5"),
        ('<span title="3 stars">★★★★★</span>', "3 stars"),
        ('<div class="stars" data-rating="4.3333"></div>', "Rating: 4.33"),
        ('<div><svg></svg><span class="sr-only">4 out of 5 stars</span></div>', "4 out of 5 stars"),
        ('<div><span aria-label="4.5 stars"></span><b>4.5</b></div>', "**4.5**"),
        ('<div role="img" aria-label="Slide 2 of 5"></div>', ""),
        ('<div data-score="7"></div>', ""),
        ("<div>" + "".join(f'<i title="{n} stars"></i>' for n in range(1, 6)) + "</div>", ""),
    ],
)
def test_a_rating_that_is_only_drawn_is_written_once(html, text):
    assert shown(html) == text


@pytest.mark.parametrize(
    ("html", "is_struck"),
    [
        ('<b style="text-decoration-line:line-through">$80</b>', True),
        ('<b class="text-decoration-line-through">$80</b>', True),
        ('<b class="price__compare-at-price">$80</b>', True),
        ('<style>.sale .a{text-decoration:line-through red}</style><p class="sale"><b class="a">$80</b>', True),
        ('<style>.sale .a{text-decoration:line-through}</style><b class="a">$80</b>', False),
        ('<style>.a{text-decoration:line-through}b.a{text-decoration:none}</style><b class="a">$80</b>', False),
        ('<style>.a:hover{text-decoration:line-through}</style><b class="a">$80</b>', False),
        ('<b class="hover:line-through">$80</b>', False),
        ('<b class="price--no-compare-price">$80</b>', False),
        ('<b class="bold-price">$80</b>', False),
    ],
)
def test_text_that_a_style_strikes_out_is_marked(html, is_struck):
    assert "$80" in shown(html)
    assert ("~~" in shown(html)) is is_struck


@pytest.mark.parametrize(
    ("html", "text"),
    [
        (
            '<select name="attribute_pa_size"><option value="">Choose<option>S<option disabled>M</select>',
            "S; M (unavailable)",
        ),
        ("<select><option selected>v3.2<option>v3.1</select>", "v3.2 (selected); v3.1"),
        ('<select><optgroup label="Oak"><option>Low $5<option>Tall $9</select>', "Oak: Low $5; Oak: Tall $9"),
        ('<form action="/cart/add"><select name="id"><option>Red<option>Blue</select></form>', "Red; Blue"),
        ('<form action="/cart/add"><select><option>1<option>2</select></form>', ""),
        ('<select name="size" hidden><option>S<option>M</select>', ""),
        ('<select name="pageSize"><option>10<option>20</select>', ""),
        ('<select name="country"><option>Peru<option>Chad</select>', ""),
        ("<select><option>Newest<option>Oldest</select>", ""),
        ("<select><option>Under $10<option>$10 - $20</select>", ""),
        ('<form><input type="email"><select name="size"><option>1-9<option>10-99</select></form>', ""),
    ],
)
def test_only_the_subjects_choices_are_kept(html, text):
    assert shown(html) == text


def test_a_long_list_of_choices_says_how_many_it_leaves_out():
    assert shown("<select>" + "".join(f"<option>1.{n}" for n in range(70)) + "</select>").endswith("; and 10 more")


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<textarea>a = 1\nb = 2</textarea>", "```\na = 1\nb = 2\n```"),
        ("<textarea readonly>pip install tide</textarea>", "```\npip install tide\n```"),
        ("<textarea>Your message</textarea>", ""),
        (f'<div><textarea id="a" hidden>{PROSE * 3}</textarea></div>', ""),
        ("<div><textarea>a = 1\nb = 2</textarea><pre>a = 1\nb = 2</pre></div>", "```\na = 1\nb = 2\n```"),
    ],
)
def test_a_text_box_gives_what_it_shows(html, text):
    assert shown(html) == text


@pytest.mark.parametrize(
    ("parts", "labels"),
    [
        ("<g><title>n1</title><text>Queued</text></g><text>Running</text>", "Queued; Running"),
        ('<text><tspan x="0">Load</tspan><tspan x="0">balancer</tspan></text><text>App</text>', "Load balancer; App"),
        (
            "<switch><foreignObject><div>Web<br>server</div></foreignObject><text>Web...</text></switch><text>Disk</text>",
            "Web server; Disk",
        ),
        (
            '<text>Queued</text><g style="display:none"><text>Decoy</text></g><text opacity="0">Decoy</text>'
            "<defs><text>Decoy</text></defs><text>Running</text>",
            "Queued; Running",
        ),
        ("<text>JB</text>", ""),
    ],
)
def test_a_diagram_gives_its_labels(parts, labels):
    assert shown(f"<svg>{parts}</svg>") == (labels and f"Diagram labels: {labels}")


def test_a_logo_gives_no_labels():
    assert shown('<svg class="site-logo"><text>Harbour</text><text>Ferries</text></svg>') == ""


STATED_VALUES = [
    ('<input class="v" readonly value="NQ-4471">', "NQ-4471"),
    ('<meter class="v" value="3" max="8"></meter>', "3/8"),
    ('<progress class="v" value="40" max="100" aria-label="Seats sold"></progress>', "Seats sold 40%"),
    ('<div class="v" role="meter" aria-valuenow="60" title="Full"><i class="sr-only">60% full</i></div>', "Full 60%"),
    ('<time class="v" datetime="2031-05-04"></time>', "2031-05-04"),
    ('<abbr class="v" title="4 May 2031"></abbr>', "4 May 2031"),
    ('<span class="v" data-tex="v^{2}"></span>', "$v^{2}$"),
]


@pytest.mark.parametrize(("html", "value"), STATED_VALUES)
def test_a_value_in_an_attribute_reaches_the_main_view(html, value):
    page = f"<article><h1>Ferry</h1><p>{PROSE * 3}</p><div>{html}</div><p>{PROSE * 3}</p></article>"
    assert value in document(page, "main").markdown


@pytest.mark.parametrize("html", [html for html, _ in STATED_VALUES])
@pytest.mark.parametrize("selector", [".v", ".box"])
def test_a_value_that_a_style_sheet_hides_is_not_written(html, selector):
    assert shown(f'<style>{selector}{{display:none}}</style><div class="box">{html}</div>') == ""


def stars(*names):
    return "<span>" + "".join(f'<i class="{name}"></i>' for name in names) + "</span>"


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ('<span class="stars-4-5"></span>', "Rating: 4.5/5"),
        ('<p class="star-rating Three"></p>', "Rating: 3/5"),
        ('<div class="rating"><div style="width: 84%"></div></div>', "Rating: 4.2/5"),
        (stars("star", "star", "star half", "star empty", "star empty"), "Rating: 2.5/5"),
        (stars("star on", "star on", "star", "star", "star"), "Rating: 2/5"),
        (stars(*["star"] * 5), ""),
        (stars(*(f"star-{n}" for n in range(1, 6))), ""),
        ('<div class="rating-bar"><div style="width: 84%"></div></div>', ""),
        ('<p><span class="stars-4-5"></span> 4.4</p>', "4.4"),
        ('<style>.gone{display:none}</style><span class="gone stars-4"></span>', ""),
    ],
)
def test_a_rating_that_is_only_drawn_is_written(html, text):
    assert shown(html) == text


SIGNS = r'<style>li::before,.y:after{content:"\2713"}li.n::before{content:"✗"}.old::before{content:"-"}</style>'


def test_signs_that_a_sheet_generates_are_written_where_they_tell_something():
    assert cell(f'{SIGNS}<span class="y"></span>') == "✓"
    assert shown(f'{SIGNS}<ul><li>Bar<li class="n">Pool</ul>') == "- ✓ Bar\n- ✗ Pool"
    assert shown(f"{SIGNS}<ul><li>Bar<li>Pool</ul>") == "- Bar\n- Pool"
    assert "\n-b\n" in shown(f'{SIGNS}<pre>a\n<span class="old">b</span></pre>')


@pytest.mark.parametrize("rule", [".t>div{display:table-row}", ".t>div{display: table-row}.t i{display:table-cell}"])
def test_a_table_that_only_a_sheet_lays_out_is_a_table(rule):
    rows = "<div><i>K1</i><i>40</i></div><div><i>K2</i><i>55</i></div>"
    assert "| *K2* | *55* |" in shown(f'<style>{rule}</style><div class="t">{rows}</div>')


def test_an_inline_frame_gives_what_it_shows():
    assert shown('<iframe srcdoc="<p>42 litres<p hidden>Unseen"></iframe>') == "42 litres"
    assert shown('<style>iframe{display:none}</style><iframe srcdoc="<p>Unseen"></iframe>') == ""


def test_a_greyed_choice_is_unavailable():
    radios = '<label><input type="radio" name="s">S</label> <label><input type="radio" name="s" disabled>M</label>'
    assert shown(radios) == "S M (unavailable)"


@pytest.mark.parametrize("hiding", ['opacity="0.0"', 'font-size="0"', 'class="sr-only"', 'visibility="hidden"'])
def test_a_hidden_label_of_a_diagram_stays_hidden(hiding):
    drawn = f"<svg><text>Queued</text><text>Running</text><text {hiding}>Unseen</text></svg>"
    assert shown(drawn) == "Diagram labels: Queued; Running"


def test_a_hidden_choice_stays_hidden():
    assert shown('<select name="size"><option>S<option>M<option style="display:none">L</select>') == "S; M"


def test_an_old_price_is_struck_in_any_currency():
    assert shown('<p><span class="price-item--compare">88 zł</span> 70 zł</p>') == "~~88 zł~~ 70 zł"


def test_fields_that_a_sheet_puts_in_a_row_stay_apart():
    assert shown('<style>.r{display:flex}</style><div class="r"><span>10</span><span>40</span></div>') == "10 40"


def test_a_grid_whose_first_row_is_set_apart_is_a_table():
    cells = '<div class="a">Plan</div><div class="a">Seats</div>' + "<div>Solo</div><div>1</div>" * 2
    sheet = "<style>.g{display:grid;grid-template-columns:2fr 1fr}</style>"
    assert shown(f'{sheet}<div class="g">{cells}</div>').startswith("| Plan | Seats |")
