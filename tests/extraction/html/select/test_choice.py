"""What a line is worth, on fixed scores."""

import numpy as np
import pytest
import turbohtml

from tests.extraction.html.markup import PROSE
from webreach.extraction.html.select import figures
from webreach.extraction.html.select.blocks import lay_out
from webreach.extraction.html.select.choice import weigh
from webreach.extraction.html.select.features import describe
from webreach.extraction.html.select.network import PAGE_KINDS, Scores


def features_of(html):
    return describe(lay_out(turbohtml.parse(html).select_one("body")), "Ferries", "", "")


def is_kept(line, kind, *, subject, body=-8, at=31, paragraphs=30):
    lines = ["<h1>Ferries</h1>", *[f"<p>{PROSE}</p>"] * paragraphs]
    lines.insert(at, f"<div>{line}</div>")
    scores = np.full((2, len(lines)), 6, np.float32)
    scores[:, at] = body, subject
    return weigh(features_of("".join(lines)), Scores(*scores, surely(kind)))[at] > 0


def surely(kind):
    return {each: float(each == kind) for each in PAGE_KINDS}


def test_a_doubtful_line_is_worth_more_with_a_figure_and_most_as_a_way_to_get_in_touch():
    lines = ["Ask at the pier", "© 2030 Harbour", "Single fare 4.50", "Call 020 7946 0123"]
    assert [is_kept(line, "service", subject=-2.5) for line in lines] == [False, False, True, True]
    assert [is_kept(line, "service", subject=-4) for line in lines] == [False, False, False, True]


def test_the_prices_of_dropped_cards_go_with_them():
    card = "<div><h3>Oars</h3><div class=price>$40</div></div>"
    features = features_of(f"<h1>Ferries</h1><div>$90</div><p>{PROSE * 9}</p><div>{card * 3}</div>")
    subject = np.array([6, -3, 6, *[-3] * 6], np.float32)
    assert (weigh(features, Scores(subject, subject, surely("product"))) > 0).tolist() == [True] * 3 + [False] * 6


def test_an_article_keeps_its_byline_but_no_such_line_further_down():
    assert is_kept("By Ann Lee, 3 May", "article", subject=2, at=1)
    assert not is_kept("By Ann Lee, 3 May", "article", subject=2, at=20)
    assert not is_kept("Photo: Ann Lee", "article", subject=0.5, at=1)


def test_a_doubtful_line_stays_between_kept_ones():
    assert is_kept("See the map.", "article", subject=0, body=0, at=20)
    assert not is_kept("See the map.", "article", subject=0, body=0)


def test_a_short_page_keeps_what_a_long_one_drops():
    assert is_kept(PROSE, "listing", subject=-1.3, at=1, paragraphs=0)
    assert not is_kept(PROSE, "listing", subject=-1.3)


def test_small_print_gets_no_benefit_of_the_doubt():
    assert is_kept("Harbour Board", "listing", subject=-1, at=1, paragraphs=0)
    assert not is_kept("© Harbour Board", "listing", subject=-1, at=1, paragraphs=0)


def test_the_likeliest_block_stays_when_none_is_likely():
    scores = Scores(*np.array([[-30, -20]] * 2, np.float32), dict.fromkeys(PAGE_KINDS, 0.0))
    assert (weigh(features_of("<p>a</p><p>b</p>"), scores) > 0).tolist() == [False, True]


@pytest.mark.parametrize(
    ("kind", "holders", "others"),
    [
        (figures.PRICE, ["$5", "19,99 €", "£ 12", "¥1200"], ["$HOME", "5 miles"]),
        (figures.RATING, ["4.7 stars", "4,5", "3/5"], ["14.5", "7.1"]),
        (figures.TIME, ["9:30", "at 18:05"], ["1:2", "100:10"]),
        (figures.DATE, ["2030-05-11", "11.5.2030", "5/11/30"], ["10:30:05", "1,200,000"]),
        (figures.YEAR, ["May 1999", "2030年"], ["3020", "19990"]),
        (figures.CONTACT, ["(555) 010-0199", "pier@harbour.test"], ["2030-05-11", "@gull"]),
    ],
)
def test_figures_are_told_apart(kind, holders, others):
    found = features_of("".join(f"<p>{text}</p>" for text in holders + others)).figures[kind]
    assert found.tolist() == [True] * len(holders) + [False] * len(others)
