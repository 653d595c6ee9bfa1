import logging
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webreach.agent.events import CallFinished, CallStarted, Ending
from webreach.agent.google_terms import Suggestion
from webreach.cli.transcript import live_markdown
from webreach.cli.transcript.paint import Painter
from webreach.cli.transcript.transcript import Transcript
from webreach.services.results import Citation

BLOCKS = [
    "A paragraph with **bold**\nand a second line.\n\n",
    "## Heading\n",
    "Underlined\n===\n",
    "- one\n- two\n  - nested\n- three\n\n",
    "1. one\n\n   more\n1. two\n1. three\n\n",
    "7) seven\r\n8) eight\r\n\r\n",
    "```python\n" + "x = 1\n\n" * 20 + "```\n",
    "~~~\n" + "y\n" * 31 + "~~~\n",
    "| a | b |\n|---|---|\n| 1 | a longer cell |\n\n",
    "> quoted\n> twice\n\n",
    "    indented\n\n    code\n\n",
    "---\n",
    "- a | b\n--|--\n",
    "99. ~~~\n0. wide\n  0. and\n\n",
    '```python\n"""\n' + "text\n" * 35 + '"""\n```\n',
    "[1]: https://a.test/one\n",
    "\n",
]


def streamed(text, step, width=60, styled=False):
    markdown, lines = live_markdown.MarkdownStream(Painter(lambda: width, styled=styled)), []
    for at in range(0, len(text), step or len(text)):
        markdown.add(text[at : at + step] if step else text)
        lines += markdown.settled() if step else []
    return lines + markdown.rest()


@settings(max_examples=40)
@given(st.lists(st.sampled_from(BLOCKS), min_size=1, max_size=5), st.integers(1, 90), st.sampled_from([12, 60]))
def test_an_answer_looks_the_same_however_it_arrives(blocks, step, width):
    assert streamed("".join(blocks), step, width, styled=True) == streamed("".join(blocks), 0, width, styled=True)


PIECES = ["\x1b[2J", "\x9b", "\x07", "\r", "\u202e", "\ud800", "&#27;", "<http://a.test/%1b%07>", "[a](", ")", "a"]


@settings(max_examples=60)
@given(st.lists(st.sampled_from([*PIECES, "\n", "```", "`", "- ", "> ", "# ", "|a|\n|-|\n"])), st.integers(1, 9))
def test_no_control_character_in_an_answer_reaches_the_terminal(pieces, step):
    for line in streamed("".join(pieces), step, styled=True):
        assert re.sub(r"\x1b\[[\d;]+m", "", line).isprintable()


def test_a_bare_link_is_shown_as_written_and_not_as_a_host_that_it_imitates():
    assert streamed("<https://xn--pple-43d.test/%41>", 0) == ["", "https://xn--pple-43d.test/%41"]


def test_a_warning_that_is_logged_becomes_a_line_of_the_transcript():
    lines = []
    with Transcript(Painter(lambda: 80, styled=False), lines.extend).showing_warnings():
        logging.getLogger("webreach").warning("%s is full.", "The disk")
    logging.getLogger("webreach").warning("Later.")
    assert lines == ["", "The disk is full."]


@pytest.mark.parametrize("width", [12, 30, 80])
@pytest.mark.parametrize(
    "text",
    [
        "|" + "".join(f" w{n} |" for n in range(9)) + "\n|" + "---|" * 9 + "\n| w9 |\n",
        "".join(f"{'  ' * n}- w{n}\n" for n in range(30)),
        "".join(f"{'>' * n} w{n}\n" for n in range(1, 30)),
        "| w0 | w1 |\n|---|---|\n| w2 | `w3 | w4` |\n\n> | w5 |\n> |---|\n> | w6 | w7 |\n",
        '[w0](w1 "w2") ![w3](w4 "w5")\n',
        "[w0](https://a.test/w1) ![w2](https://a.test/w3) <b w4> [w5][w6]\n\n[w7]: https://a.test/w8\n",
    ],
)
def test_no_word_is_lost_to_a_narrow_terminal_or_deep_nesting(text, width):
    drawn = re.sub(r"[\s▌]", "", "".join(streamed(text, 7, width)))
    assert set(re.findall(r"w\d+", drawn)) == set(re.findall(r"w\d+", text))


@pytest.mark.parametrize(
    "start, row", [("", "- item\n"), ("```\n", "code\n"), ("|a|\n|-|\n", f"|{'b' * 40}|\n"), ("", "go on " * 5 + "\n")]
)
def test_the_text_parsed_grows_no_faster_than_the_answer(monkeypatch, start, row):
    parsed, parse = [], live_markdown._PARSER.parse
    monkeypatch.setattr(live_markdown._PARSER, "parse", lambda text: parsed.append(len(text)) or parse(text))
    text = start + row * (8000 // len(row))
    streamed(text, 100)
    assert sum(parsed) < 10 * len(text)


def test_googles_citations_and_suggestions_stand_under_the_answer():
    lines = []
    ending = Ending(
        "done",
        "",
        "Tea is hot.",
        google_citations=(Citation("https://a.test/tea", "Tea\x1b[2J", "Hot."),),
        google_suggestions=(Suggestion("green tea", "https://g.test/?q=tea"),),
    )
    Transcript(Painter(lambda: 80, styled=False), lines.extend).take(ending)
    assert lines[1:] == [
        "Google's citations",
        r"  Tea\x1b[2J  https://a.test/tea",
        "Google Search Suggestions",
        "  green tea  https://g.test/?q=tea",
    ]


def test_only_the_end_of_a_long_session_is_drawn_but_every_result_unfolds():
    lines = []
    transcript = Transcript(Painter(lambda: 80, styled=False), lines.extend)
    calls = [(CallStarted("", "read", "{}", ""), CallFinished("", "read", f"r{n}.", None, (), 0)) for n in range(500)]
    transcript.redraw([event for pair in calls for event in pair])
    assert (lines[-1], len(lines) < 400) == ("  └ r499. · #500", True)
    transcript.unfold(1)
    assert lines[-1] == "│ r0."
