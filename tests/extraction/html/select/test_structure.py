"""The rules after the network, on fixed scores, so that training again cannot break them."""

import numpy as np
import pytest
import turbohtml

from tests.extraction.html.markup import PROSE
from webreach.extraction.html.select.blocks import lay_out
from webreach.extraction.html.select.features import describe
from webreach.extraction.html.select.structure import keep_structure

TEXT = f"<p>{PROSE}</p>"


def added(html):
    """The blocks that the rules add. Those that say `doubtful` have odds of -1, `noise` -9, and all others 5."""
    layout = lay_out(turbohtml.parse(html).select_one("body"))
    odds = np.array([-1.0 if "doubtful" in text else -9.0 if "noise" in text else 5.0 for text in layout.texts])
    kept = keep_structure(layout, describe(layout, "", "", ""), odds)
    assert kept[odds > 0].all()
    return [text for text, is_kept, own in zip(layout.texts, kept, odds, strict=True) if is_kept and own < 0]


@pytest.mark.parametrize(
    "html",
    [
        f"{TEXT}<div><pre>noise</pre></div>{TEXT}",
        f"{TEXT}<pre>noise</pre>",
        f'{TEXT}<div class="fragment"><div>int a;</div><div>noise</div></div>',
        f"<table><tr><th>Boat<th>Fare<tr><td><div>{PROSE}</div><td><div>noise</div></table>",
        f'{TEXT}<div class="table-row"><div>Single</div><div>noise</div></div>',
        f"<ol><li><div>{PROSE}</div><li><div>noise</div><li><div>{PROSE}</div></ol>",
        f'<p>{PROSE}<a href="#n1">1</a></p><aside class="footnotes"><p id="n1">noise</p></aside>',
        f'{TEXT}<div><p class="tab-label"><strong>By car</strong></p><p>noise</p></div>{TEXT}',
    ],
    ids=["code", "closing code", "lines of code", "a cell", "a drawn cell", "a step", "a footnote", "a tab"],
)
def test_a_part_stays_with_its_whole_whatever_its_score(html):
    assert added(html) == ["noise"]


@pytest.mark.parametrize(
    "html",
    [
        TEXT + "<table><tr><th>Boat<tr><td>{}</table>" + TEXT,
        TEXT + "<details><summary>{}</summary></details>" + TEXT,
        "<h2>{}</h2>" + TEXT,
        "<h2>{}</h2><div>noise</div>" + TEXT,
    ],
    ids=["a table", "a panel", "a heading", "a heading over an edit link"],
)
def test_what_is_in_doubt_stays_among_kept_text_and_sure_noise_does_not(html):
    assert [text.split()[-1] for text in added(html.format("doubtful"))] == ["doubtful"]
    assert added(html.format("noise")) == []


@pytest.mark.parametrize(
    "html",
    [
        f"{TEXT}<p>doubtful</p>{TEXT}",
        f"{TEXT}<h2>doubtful</h2><p>noise {PROSE}</p>",
        f"<main>{TEXT}</main><footer><pre>noise</pre><p>noise</p></footer>",
        f'{TEXT}<aside class="footnotes"><p id="n1">noise</p></aside>',
        f"<ul><li><div>Fares</div><li><div>noise {PROSE}</div></ul>",
    ],
    ids=["a plain line", "a heading over nothing", "code in a footer", "an uncited note", "a list that mostly went"],
)
def test_the_rest_is_left_to_the_network(html):
    assert added(html) == []


@pytest.mark.parametrize(("heading_odds", "stays"), [(0.5, False), (5, True)])
def test_only_a_doubtful_heading_goes_with_what_it_stood_over(heading_odds, stays):
    layout = lay_out(turbohtml.parse(f"{TEXT}<h2>More</h2><p>noise</p>").select_one("body"))
    kept = keep_structure(layout, describe(layout, "", "", ""), np.array([5, heading_odds, -9]))
    assert kept.tolist() == [True, stays, False]


def test_each_card_of_a_kept_list_keeps_its_best_line():
    cards = f"<li><div>{PROSE}</div><div>noise</div>" * 3 + "<li><div>doubtful</div><div>noise</div>"
    assert added(f"<ul>{cards}</ul>") == ["doubtful"]
