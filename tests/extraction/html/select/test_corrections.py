"""What goes although it stands inside the content, and the lookalikes that stay."""

import numpy as np
import pytest
import turbohtml

from tests.extraction.html.markup import PROSE
from webreach.extraction.html.select.blocks import lay_out
from webreach.extraction.html.select.corrections import drop_leftovers
from webreach.extraction.html.select.features import describe

OPENING = f"<h1>Ferries</h1><p>{PROSE}</p>"
NAMES = ("Fares", "Times", "Dogs")
SECTIONS = "".join(f"<h2>{name}</h2><p>{PROSE}</p>" for name in NAMES)


def dropped(html):
    """The blocks that go, when all were chosen but those that say `unchosen`."""
    layout = lay_out(turbohtml.parse(html).select_one("body"))
    chosen = np.array([text != "unchosen" for text in layout.texts])
    kept = chosen.copy()
    drop_leftovers(layout, describe(layout, "Ferries", "", ""), kept)
    return [layout.texts[block] for block in (chosen & ~kept).nonzero()[0]]


def menu(*hrefs):
    return "<ul>" + "".join(f'<li><a href="{to}">{name}</a>' for to, name in zip(hrefs, NAMES, strict=True)) + "</ul>"


def test_a_table_of_contents_goes_with_its_heading():
    assert dropped(f"{OPENING}<h2>Contents</h2>{menu('#a', '#b', '#c')}{SECTIONS}") == ["Contents", "Fares Times Dogs"]


def test_links_stay_if_one_leaves_the_page_or_no_headings_repeat_them():
    assert dropped(OPENING + menu("#a", "/times", "#c") + SECTIONS) == []
    assert dropped(OPENING + menu("#/a", "#/b", "#/c")) == []


def test_the_label_of_an_empty_advertisement_goes_but_not_a_heading_or_an_item_of_that_name():
    assert dropped(f"{OPENING}<div>- ADVERTISEMENT -</div><p>{PROSE}</p>") == ["- ADVERTISEMENT -"]
    assert dropped(f"{OPENING}<h2>Advertisement</h2><p>{PROSE}</p><ul><li>Advertisement</ul>") == []
    assert dropped("<p>Advertisement</p>") == []


def test_a_closing_poll_goes_with_its_box_and_no_more():
    poll = "<p>Was this page helpful?</p>"
    assert len(dropped(f"{OPENING}<div><h2>Feedback</h2>{poll}<button>Yes</button></div>")) == 3
    assert dropped(f"<h1>Ferries</h1>{poll}<p>At seven.</p>") == ["Was this page helpful?"]


@pytest.mark.parametrize("rest", ["<h2>Reviews</h2><p>unchosen</p>", "<h2>Related products</h2>"])
@pytest.mark.parametrize("after", ["", SECTIONS])
def test_a_heading_over_nothing_goes(rest, after):
    assert len(dropped(OPENING + rest + after)) == 1


@pytest.mark.parametrize(
    "html",
    [
        "<h2>Ferries</h2><p>unchosen</p>",
        f"{OPENING}<h2>Routes</h2><p>unchosen</p><h3>North</h3><p>{PROSE}</p>",
        f"{OPENING}<h2>Map</h2><img src=map.png><p>unchosen</p>",
        f"{OPENING}<h2><a href=/north>North</a></h2><p>unchosen</p>",
        OPENING + "".join(f"<div><h3>{name}</h3><p>unchosen</p></div>" for name in NAMES),
    ],
    ids=["a lone title", "over a deeper one", "over an image", "a link", "a series of names"],
)
def test_a_heading_that_says_something_stays(html):
    assert dropped(html) == []
