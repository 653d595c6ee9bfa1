"""Score the whole pipeline's Markdown, each page with the weights of the fold that never saw its domain."""

import argparse
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean
from unittest.mock import patch

import turbohtml
from corpus import FOLDS, Page, read_snippets, read_wcxb
from labels import tokens
from markdown_it import MarkdownIt
from scripts import SCRIPTS, disguise, disguise_layout

from webreach.errors import WebError
from webreach.extraction.html.select import main_content as selection
from webreach.extraction.html.select.features import describe
from webreach.extraction.html.select.network import ScoringNetwork
from webreach.extraction.job import Job

_MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def extract_text(page: Page, network: ScoringNetwork, script: str | None) -> str:
    def describe_disguised(layout, title, url, description):
        disguise_layout(layout, script)
        return describe(layout, disguise(title, script), url, disguise(description, script))

    with (
        patch.object(selection, "shipped_network", lambda: network),
        patch.object(selection, "describe", describe_disguised if script else describe),
    ):
        try:
            # Not `webreach.extract`, which hands the largest pages to a child process that has the shipped weights.
            document = Job(page.body(), "html", "text/html", page.url).run()
        except WebError:
            return ""
    return turbohtml.parse(_MARKDOWN.render("" if document.obstacle else document.markdown)).select_one("body").text


def word_f1(got: str, wanted: str) -> float:
    got_words, wanted_words = Counter(tokens(got)), Counter(tokens(wanted))
    total = got_words.total() + wanted_words.total()
    return 2 * (got_words & wanted_words).total() / total if total else 1.0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wcxb", type=Path)
    parser.add_argument("snippets", type=Path)
    parser.add_argument("folds", type=Path, help="as given to train.py")
    parser.add_argument("--script", choices=SCRIPTS, help="show the model the text in this script")
    args = parser.parse_args()
    networks = [ScoringNetwork(args.folds / f"{fold}.bin") for fold in range(FOLDS)]

    by_kind = defaultdict(list)
    for page in read_wcxb(args.wcxb):
        by_kind[page.kind].append(word_f1(extract_text(page, networks[page.fold], args.script), page.truth))
    scores = [score for group in by_kind.values() for score in group]
    print(f"WCXB F1 {mean(scores):.4f}, {sum(score < 0.5 for score in scores)} of {len(scores)} pages under 0.5")
    print(", ".join(f"{kind} {mean(group):.3f}" for kind, group in sorted(by_kind.items())))

    kept = leaked = wanted = 0
    for page in read_snippets(args.snippets):
        text = " ".join(extract_text(page, networks[page.fold], args.script).split())
        kept += sum(" ".join(passage.split()) in text for passage in page.wanted)
        leaked += sum(" ".join(passage.split()) in text for passage in page.unwanted)
        wanted += len(page.wanted)
    print(f"snippets F1 {2 * kept / (kept + leaked + wanted):.4f}, recall {kept / wanted:.4f}")


if __name__ == "__main__":
    main()
