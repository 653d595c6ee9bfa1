import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.extraction.html.markup import PROSE, markdown

PAGE = f"<h1>Ferries</h1><p>{PROSE}</p>"
SHOWN = f"# Ferries\n\n{PROSE}"


@pytest.mark.parametrize(
    "style",
    [
        "DISPLAY : none !important",
        "color:red;/* x */visibility:collapse",
        "opacity:0.0",
        "font-size:0em",
        "font:0/0 a",
        "font-size:1px",
        "position:absolute;top:-2000px",
        "position:fixed;left:-100em",
        "text-indent:-9999px",
        "height:0;overflow:hidden",
        "position:absolute;width:1px;height:1px;overflow:hidden",
        "clip:rect(0, 0, 0, 0)",
        "clip-path:inset(100%)",
        "transform:scale(0)",
        "color:transparent",
        "color:#FFF;background-color:white",
        "Display  :\r\n  NONE ! important",
        "opacity:0.01",
        "clip:rect( 1px 1px 1px 1px )",
    ],
)
def test_text_that_css_hides_is_dropped_whether_inline_or_in_a_sheet(style):
    assert markdown(f'{PAGE}<p style="{style}">Decoy <b>text</b></p>') == SHOWN
    assert markdown(f'<style>.a, div > .x{{{style}}}</style>{PAGE}<div><p class="x">Decoy</p></div>') == SHOWN


@pytest.mark.parametrize(
    "html",
    [
        '<style>#x{display:none}</style><p id="x">Decoy</p>',
        '<style>.x p{display:none}</style><div class="x"><p>Decoy</p></div>',
        "<style>[data-x]{display:none}</style><p data-x>Decoy</p>",
        '<style>@media screen and (min-width:40em){.x{display:none}}</style><p class="x">Decoy</p>',
        '<style>.x{display:none}@media print{.x{display:block}}</style><p class="x">Decoy</p>',
        '<style>@layer base{.x{display:none}}</style><p class="x">Decoy</p>',
        '<style>.x{display:none ! IMPORTANT}</style><p class="x" style="display:block">Decoy</p>',
        '<p class="sr-only">Decoy</p><p class="d-none">Decoy</p>',
        '<p style="color:white">Decoy</p>',
        "<dialog><p>Decoy</p></dialog><select><option>Decoy</select><video>Decoy</video><iframe>Decoy</iframe>",
        '<input type="hidden" value="Decoy"><textarea hidden>Decoy</textarea><svg><desc>Decoy</desc></svg>',
        "<noscript>Please turn on JavaScript to see the comments.</noscript>",
        f"<div hidden>{'<p>Decoy decoy decoy decoy decoy decoy.</p>' * 30}</div>",
        '<div role="dialog" hidden><p>We use cookies.</p><button>Accept</button></div>',
        '<p style="position:fixed;top:-200vh">Decoy</p><p style="position:absolute;left:99999px">Decoy</p>',
        '<p style="display:/**/none">Decoy</p><p style="color:rgba(0, 0, 0, 0)">Decoy</p>',
        '<p style="filter:opacity(0)">Decoy</p><p style="transform:translateX(-9999px)">Decoy</p>',
        "<div popover>Decoy</div>",
        '<style>.x {\n  display :\tnone ;\n}</style><p class="x">Decoy</p>',
        '<span style="font-size:0">Decoy <b class="x">too</b></span>',
        '<style>body{background:#fff}</style><div class="post"><p style="color:white">Decoy</p></div>',
    ],
)
def test_what_no_reader_would_read_is_dropped(html):
    assert markdown(PAGE + html) == SHOWN


@pytest.mark.parametrize(
    "html",
    [
        '<style>@media print{.x{display:none}}@media (max-width:600px){.x{display:none}}</style><p class="x">Kept</p>',
        '<style>.x{display:none}@media (min-width:600px){.x{display:block}}</style><p class="x">Kept</p>',
        '<style>.x.on{display:block}.x{display:none}</style><p class="x on">Kept</p>',
        '<style>.x{display:none}</style><p class="x" style="display:block">Kept</p>',
        '<style>.x{display:none}.md\\:y{display:block}</style><p class="x md:y">Kept</p>',
        '<style>.x p{display:none}.x.on p{display:block}</style><div class="x on"><p>Kept</p></div>',
        '<style>.x{background:navy}</style><div class="x"><p style="color:white">Kept</p></div>',
        '<div style="visibility:hidden">Decoy <span style="visibility:visible">Kept</span></div>',
        '<div><input type="checkbox" id="k"><label for="k"></label><div style="display:none">Kept</div></div>',
        '<style>.x::before,.x:hover,.js .x{display:none}/* .x{display:none} */</style><p class="x">Kept</p>',
        '<style>@MEDIA PRINT{.x{DISPLAY:NONE}}</style><p class="x">Kept</p>',
        '<style>.x{display:none}.x.on{DISPLAY\t: BLOCK}</style><p class="x on">Kept</p>',
        '<style>.x{display:none}</style><p class="x" style="DISPLAY:block">Kept</p>',
        '<link rel="StyleSheet" href="dark.css"><p style="color:white">Kept</p>',
        '<p style="OPACITY:0;TRANSFORM : TRANSLATEY(20PX)">Kept</p>',
        '<div ROLE="TabPanel" hidden>Kept</div>',
        '<style media="print">.x{display:none}</style><p class="x">Kept</p>',
        '<style>.x{opacity:0;animation:rise 1s forwards}</style><p class="x">Kept</p>',
        '<noscript><style>.x{display:none}</style></noscript><p class="x">Kept</p>',
        '<p style="opacity:0;transform:translateY(20px)">Kept</p>',
        '<p style="color:transparent;background-clip:text">Kept</p>',
        '<p style="font:1rem/1.5 serif;opacity:.5;margin-left:-100px">Kept</p>',
        '<div style="background:navy"><p style="color:white">Kept</p></div>',
        '<div style="font-size:0"><p style="font-size:14px">Kept</p></div>',
        '<div style="height:0;padding-bottom:56%;overflow:hidden">Kept</div>',
        '<p class="hidden md:block" aria-hidden="true">Kept</p>',
        '<div style="flex:1 0 0;width:1px;overflow:hidden">Kept</div>',
        '<div hidden id="late">Kept</div><script>document.getElementById("late").hidden = false</script>',
        '<div hidden="until-found">Kept</div>',
        '<button aria-controls="c" aria-expanded="false"></button><hr><div id="c" hidden><h2>Kept</h2></div>',
        '<div class="faq"><div style="display:none">Kept</div></div>',
        '<span class="read-more-text" style="display:none">Kept</span>',
    ],
)
def test_what_a_reader_sees_or_can_open_is_kept(html):
    assert markdown(PAGE + html).replace("## ", "") == f"{SHOWN}\n\nKept"


CSS_PIECES = [
    *(
        "{",
        "}",
        ";",
        ",",
        " ",
        "/*",
        "*/",
        "\\",
        "[",
        "]",
        "(",
        ")",
        ">",
        "*",
        "é",
        ".x",
        "#y",
        "p",
        ":not(",
        "[data-a]",
    ),
    *("@media print", "@media (min-width:1em)", "display:none", "display:block", "opacity:0", "left:-", "!important"),
]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(CSS_PIECES), max_size=25).map("".join))
def test_no_style_sheet_breaks_a_page_or_hides_what_it_does_not_name(css):
    html = f'<style>{css}</style>{PAGE}<div class="x" id="y" data-a><b class="x">Other</b></div>'
    assert markdown(html).startswith(SHOWN)


def test_an_accordion_is_known_by_its_shape_whatever_its_names():
    item = '<div><div class="k1">Why {0}?</div><div class="k2" style="display:none">Because {0}.</div></div>'
    assert markdown(PAGE + item.format("a") + item.format("b")).endswith("Because a.\n\nWhy b?\n\nBecause b.")


@pytest.mark.parametrize("veil", ['style="opacity:0"', 'style="display:none"', 'class="hidden"'])
def test_a_page_that_is_hidden_until_it_has_loaded_is_read(veil):
    assert markdown(f"<div {veil}>{PAGE}<p>{PROSE}</p></div>") == f"{SHOWN}\n\n{PROSE}"


def test_a_page_about_cookies_is_not_a_consent_wall():
    html = (
        f'<main>{PAGE}<section id="cookie-settings"><p>Cookies last a year.</p><button>Reset</button></section></main>'
    )
    assert "Cookies last a year." in markdown(html)


A, B = "<pre>apt add</pre>", "<pre>dnf add</pre>"
TABS = {
    "docusaurus": '<ul role="tablist">'
    '<li role="tab" class="tabs__item">Debian<li role="tab" class="tabs__item">Fedora</ul>'
    f'<div><div role="tabpanel" class="tabItem_Ymn6">{A}</div><div role="tabpanel" hidden>{B}</div></div>',
    "radix": '<div role="tablist"><button role="tab" aria-controls="a">Debian</button>'
    f'<button role="tab" aria-controls="b">Fedora</button></div><div id="a" role="tabpanel">{A}</div>'
    f'<div id="b" role="tabpanel" data-state="inactive" hidden>{B}</div>',
    "mkdocs material": '<div class="tabbed-set"><input type="radio"><input type="radio"><div class="tabbed-labels">'
    '<label>Debian</label><label>Fedora</label></div><div class="tabbed-content">'
    f'<div class="tabbed-block">{A}</div><div class="tabbed-block">{B}</div></div></div>',
    "sphinx design": '<div class="sd-tab-set"><input type="radio"><label class="sd-tab-label">Debian</label>'
    f'<div class="sd-tab-content">{A}</div><input type="radio"><label class="sd-tab-label">Fedora</label>'
    f'<div class="sd-tab-content">{B}</div></div>',
    "bootstrap": '<ul class="nav nav-tabs"><li><a data-bs-toggle="tab" href="#a">Debian</a><li>'
    '<a data-bs-toggle="tab" href="#b">Fedora</a></ul><div class="tab-content">'
    f'<div class="tab-pane active" id="a">{A}</div><div class="tab-pane" id="b" style="display:none">{B}</div></div>',
    "vitepress": '<div class="vp-code-group"><div class="tabs"><input type="radio">'
    '<label>Debian</label><input type="radio">'
    f'<label>Fedora</label></div><div class="blocks"><div class="active">{A}</div><div>{B}</div></div></div>',
    "jquery ui": '<div id="tabs"><ul><li><a href="#a">Debian</a><li><a href="#b">Fedora</a></ul>'
    f'<div id="a" class="ui-tabs-panel">{A}</div>'
    f'<div id="b" class="ui-tabs-panel" style="display:none">{B}</div></div>',
    "by hand": '<style>.tabcontent{display:none}</style><div class="tab"><button onclick="o(1)">Debian</button>'
    f'<button onclick="o(2)">Fedora</button></div><div class="tabcontent">{A}</div><div class="tabcontent">{B}</div>',
    "unnamed": "<div><div><button>Debian</button><button>Fedora</button></div>"
    f'<div class="x1">{A}</div><div class="x1 hidden">{B}</div></div>',
    "alpine": '<div x-data><nav><a href="#">Debian</a><a href="#">Fedora</a></nav>'
    f'<div x-show="t==1">{A}</div><div x-show="t==2" style="display:none">{B}</div></div>',
    "titles in attributes": f'<div class="tabs"><div class="tab" data-title="Debian">{A}</div>'
    f'<div class="tab" data-title="Fedora" hidden>{B}</div></div>',
}


@pytest.mark.parametrize("html", TABS.values(), ids=TABS)
def test_every_tab_is_kept_under_its_label(html):
    assert markdown(PAGE + html) == f"{SHOWN}\n\n**Debian**\n\n```\napt add\n```\n\n**Fedora**\n\n```\ndnf add\n```"


def test_tabs_inside_tabs_keep_their_own_labels():
    bar = '<div role="tablist"><b role="tab">Linux</b><b role="tab">Mac</b></div>'
    html = f'{bar}<div role="tabpanel">{TABS["docusaurus"]}</div><div role="tabpanel" hidden>brew</div>'
    assert [line for line in markdown(html).split("\n") if "*" in line] == [
        "**Linux**",
        "**Debian**",
        "**Fedora**",
        "**Mac**",
    ]


@pytest.mark.parametrize(
    "html",
    [
        '<!--$?--><template id="B:0"></template><p>Loading</p><!--/$--><p>End</p>'
        '<div hidden id="S:0"><p>One</p><template id="P:1"></template></div><div hidden id="S:1"><p>Two</p></div>',
        '<div id="slot">Loading</div><p>End</p><template id="late"><p>One</p><p>Two</p></template>'
        '<script>swap("slot", "late")</script>',
        '<x-card><template shadowrootmode="open"><style>p{color:red}</style><p>One</p><slot name="a">Loading</slot>'
        '<slot></slot></template><p>End</p><p slot="a">Two</p></x-card>',
        '<noscript><iframe src="/count"/></noscript><p>One</p><p>Two</p><p>End</p>',
    ],
    ids=["react", "template and script", "shadow tree", "unclosed iframe"],
)
def test_late_content_takes_the_place_of_its_placeholder(html):
    assert markdown(PAGE + html) == f"{SHOWN}\n\nOne\n\nTwo\n\nEnd"


def test_streamed_rows_join_their_table():
    html = (
        '<table><tr><th>A<th>B</tr><template id="P:1"></template></table><table hidden><tbody id="S:1"><tr><td>1<td>2'
    )
    assert markdown(html) == "| A | B |\n|---|---|\n| 1 | 2 |"


def test_noscript_content_is_read_once():
    assert markdown(f'<div id="app"></div><noscript>{PAGE}</noscript>') == SHOWN
    assert markdown(f"{PAGE}<noscript><p>{PROSE}</p></noscript>") == SHOWN


def test_a_page_of_frames_offers_their_addresses():
    html = '<frameset><frame src="toc.html" name="Contents"></frameset>'
    assert markdown(html) == "[Contents](https://site.test/docs/toc.html)"
