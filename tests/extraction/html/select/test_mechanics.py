"""What holds for any page, whatever the weights."""

import hashlib
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import turbohtml
from hypothesis import given, settings
from hypothesis import strategies as st

from webreach.extraction.html.select.blocks import MAX_PARTS, lay_out
from webreach.extraction.html.select.features import describe
from webreach.extraction.html.select.main_content import keep_main, prune
from webreach.extraction.html.select.network import WEIGHTS_FILE, read_weights
from webreach.extraction.html.select.words import split_words

TAGS = ["div", "p", "ul", "li", "table", "tr", "td", "th", "pre", "nav", "footer", "h1", "h2", "span", "figure", "dl"]
PIECES = [
    *(f"<{tag}>" for tag in TAGS),
    *(f"</{tag}>" for tag in TAGS),
    "<a href=#n>",
    "</a>",
    "<img>",
    "<!-- -->",
    " ",
]
PAGES = st.lists(
    st.sampled_from([*PIECES, *["word ", "A longer line, with a stop. ", "字", "\U0001f642"] * 4]), max_size=60
)


def body_of(html):
    return turbohtml.parse(html).select_one("body")


def letters(text):
    return "".join(text.split())


@settings(max_examples=150)
@given(PAGES, st.randoms(use_true_random=False))
def test_pruning_leaves_exactly_the_chosen_blocks(pieces, random):
    body = body_of("start" + "".join(pieces))
    layout = lay_out(body)
    assert letters("".join(layout.texts)) == letters(body.text)
    features = describe(layout, "", "", "")
    assert np.isfinite(features.numbers).all()
    kept = np.array([True] + [random.random() < 0.5 for _ in layout.texts[1:]])
    prune(layout, features, kept)
    assert letters(body.text) == letters("".join(text for text, stays in zip(layout.texts, kept, strict=True) if stays))


@settings(max_examples=150)
@given(PAGES, st.text(max_size=20))
def test_any_page_keeps_some_text_and_no_code_is_cut(pieces, hint):
    body = body_of("".join(pieces))
    had_text, code = bool(body.text.strip()), {pre: pre.text for pre in body.select("pre")}
    keep_main(body, title=hint, url=f"http://[{hint}", description=hint)
    assert bool(body.text.strip()) == had_text
    assert all(pre.text == code[pre] for pre in body.select("pre"))


def test_a_page_too_large_to_score_loses_only_its_navigation():
    body = body_of("<nav>Home</nav>" + "<p>row</p>" * (MAX_PARTS + 1))
    keep_main(body, title="", url="", description="")
    assert body.text == "row" * (MAX_PARTS + 1)


def test_threads_get_the_same_result_as_one_caller():
    def main_text(count):
        body = body_of("<nav><a href=/>Home</a></nav>" + "<p>A line of the page, with a stop.</p>" * count)
        return keep_main(body, title="", url="", description=""), body.text

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(main_text, range(1, 40))) == list(map(main_text, range(1, 40)))


def test_spellings_of_one_name_are_one_word():
    words = split_words([], ["relatedPosts", "RELATED-posts2", "related_posts"])
    assert words.hashes.reshape(3, 2).tolist() == [words.hashes[:2].tolist()] * 3


def test_the_weights_know_words_by_the_hashes_that_this_code_gives():
    assert np.isin(
        split_words(["footer sidebar comments Impressum"], []).hashes, read_weights(WEIGHTS_FILE)["hashes"]
    ).all()
    assert WEIGHTS_FILE.stat().st_size < 2_000_000


def test_the_manifest_names_the_shipped_weights_and_the_labels_that_they_learned():
    training = Path(__file__).parents[4] / "training"
    digests = json.loads((training / "manifest.json").read_text())["sha256"]
    assert hashlib.sha256(WEIGHTS_FILE.read_bytes()).hexdigest() == digests["weights"]
    assert hashlib.sha256((training / "subject_labels.txt").read_bytes()).hexdigest() == digests["labels"]


def test_length_counts_what_a_script_without_spaces_says():
    lengths = describe(lay_out(body_of(f"<p>{'渡' * 100}</p><p>{'д' * 300}</p><p>{'d' * 300}</p>")), "", "", "").lengths
    assert lengths.max() - lengths.min() <= 1


def test_one_block_of_too_many_nodes_is_not_scored():
    assert lay_out(body_of("a<br>" * 100_001)) is None
