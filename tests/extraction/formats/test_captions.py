import pytest

from webreach.extraction.convert import convert

SUBRIP = (
    "1\r\n00:00:01,000 --> 00:00:02,000\r\n{\\an8}<i>Cast off.</i>\r\n\r\n"
    "2\r\n00:00:02,000 --> 00:00:03,000\r\nCast off.\r\n\r\n"
    "3\r\n01:00:04,000 --> 01:00:05,000\r\nBerth\r\n12\r\n"
)


def test_subtitles_become_a_transcript_that_keeps_what_was_said_twice():
    assert convert(SUBRIP).markdown == "[0:01] Cast off. Cast off.\n\n[1:00:04] Berth 12"


def test_speakers_stay_and_comments_styles_and_cue_names_go():
    text = (
        "WEBVTT\n\nSTYLE\n::cue{color:red}\n\nintro\n00:01.000 --> 00:02.000 line:0\n<v.loud Ann>Fish &amp; &lt;b>\n\n"
        "NOTE check this\n\nnext\n00:03.000 --> 00:04.000\n<v Bo>Yes</v>"
    )
    assert convert(text).markdown == "[0:01] Ann: Fish & \\<b> Bo: Yes"


def test_captions_that_grow_word_by_word_give_each_word_once():
    cues = ["the", "the tide", "the tide\nturns", "turns at six"]
    text = "WEBVTT\n\n" + "".join(f"00:0{n}.000 --> 00:0{n + 1}.000\n{cue}\n\n" for n, cue in enumerate(cues))
    assert convert(text).markdown == "[0:00] the tide turns at six"


@pytest.mark.parametrize(
    ("text", "view"), [(SUBRIP, "raw"), ("WEBVTT is a format.\n", "main"), (f"See:\n{SUBRIP}", "main")]
)
def test_the_raw_view_and_texts_about_captions_are_unchanged(text, view):
    assert convert(text, view=view).markdown == text
