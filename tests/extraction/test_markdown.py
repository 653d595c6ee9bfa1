from hypothesis import given, settings
from hypothesis import strategies as st

from tests.extraction.html.markup import read_back
from webreach.extraction.markdown import as_text, link

TOKENS = [*"a \n\\`[]()<>#=&|", "  ", "```", "~~~", "<b>", "[a]: b", "](x)", "---", "<!--", "&amp;"]
TEXT = st.lists(st.sampled_from(TOKENS), max_size=8).map("".join)
STRUCTURE = "h1,h2,h3,h4,h5,h6,blockquote,hr,a,b"


def test_a_backslash_in_the_text_cannot_cancel_an_escape():
    assert read_back(as_text("\\<b>x")).text.strip() == "\\<b>x"


def test_indented_text_is_no_heading_and_no_definition():
    assert read_back(as_text("  # a\n\n [b]: c")).text.split() == ["#", "a", "[b]:", "c"]


def test_spaced_dashes_are_no_rule():
    assert read_back(as_text("--- ---")).text.strip() == "--- ---"


def test_raised_and_lowered_text_keeps_its_tags():
    assert as_text("10<sup>6</sup> H<sub>2</sub>O") == "10<sup>6</sup> H<sub>2</sub>O"


@given(TEXT)
@settings(max_examples=150)
def test_a_documents_words_make_no_structure(text):
    assert not read_back(as_text(text)).select(STRUCTURE)


@given(TEXT, TEXT)
@settings(max_examples=150)
def test_a_link_is_one_link_whatever_its_label_and_address(label, path):
    result = read_back(link(" ".join(label.split()), f"https://site.test/{path}"))
    assert [element.tag for element in result.select("*")] == ["p", "a"]
    assert result.text.strip() == result.select_one("a").text.strip()
