"""Score the whole pipeline's Markdown, each page with the weights of the fold that never saw its domain."""

import argparse
import json
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean
from unittest.mock import patch

import turbohtml
from body_labels import tokens
from corpus import FOLDS, Page, read_pages
from markdown_it import MarkdownIt
from scripts import SCRIPTS, disguise, disguise_layout

from webreach.errors import WebError
from webreach.extraction.document import TextView
from webreach.extraction.html.select import main_content as selection
from webreach.extraction.html.select.features import describe
from webreach.extraction.html.select.network import ScoringNetwork
from webreach.extraction.job import Job

_MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def extract_text(page: Page, network: ScoringNetwork, script: str | None, view: TextView = "main") -> str:
    def describe_disguised(layout, title, url, description):
        disguise_layout(layout, script)
        return describe(layout, disguise(title, script), url, disguise(description, script))

    with (
        patch.object(selection, "shipped_network", lambda: network),
        patch.object(selection, "describe", describe_disguised if script else describe),
    ):
        try:
            # Not `webreach.extract`, which hands the largest pages to a child process that has the shipped weights.
            document = Job(page.body(), "html", "text/html", page.url, view).run()
        except WebError:
            return ""
    return turbohtml.parse(_MARKDOWN.render("" if document.obstacle else document.markdown)).select_one("body").text


def word_f1(got: str, wanted: str) -> float:
    got_words, wanted_words = Counter(tokens(got)), Counter(tokens(wanted))
    total = got_words.total() + wanted_words.total()
    return 2 * (got_words & wanted_words).total() / total if total else 1.0


def phrase(words: list[str]) -> str:
    return f" {' '.join(words)} "


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wcxb", type=Path)
    parser.add_argument("snippets", type=Path)
    parser.add_argument("folds", type=Path, help="as given to train.py")
    parser.add_argument("--script", choices=SCRIPTS, help="show the model the text in this script")
    parser.add_argument("--facts", type=Path, help="JSON that maps WCXB's ids to lists of facts, each with an answer")
    args = parser.parse_args()
    pages = read_pages(args.wcxb, args.snippets)
    networks = [ScoringNetwork(args.folds / f"{fold}.bin") for fold in range(FOLDS)]

    by_kind = defaultdict(list)
    for page in (page for page in pages if page.truth is not None):
        by_kind[page.kind].append(word_f1(extract_text(page, networks[page.fold], args.script), page.truth))
    scores = [score for group in by_kind.values() for score in group]
    print(f"WCXB F1 {mean(scores):.4f}, {sum(score < 0.5 for score in scores)} of {len(scores)} pages under 0.5")
    print(", ".join(f"{kind} {mean(group):.3f}" for kind, group in sorted(by_kind.items())))

    kept = leaked = wanted = 0
    for page in (page for page in pages if page.truth is None):
        text = " ".join(extract_text(page, networks[page.fold], args.script).split())
        kept += sum(" ".join(passage.split()) in text for passage in page.wanted)
        leaked += sum(" ".join(passage.split()) in text for passage in page.unwanted)
        wanted += len(page.wanted)
    print(f"snippets F1 {2 * kept / (kept + leaked + wanted):.4f}, recall {kept / wanted:.4f}")

    if args.facts:
        facts = {f"wcxb/{name}": each for name, each in json.loads(args.facts.read_text(encoding="utf-8")).items()}
        hits, sizes = [], Counter()
        for page in (page for page in pages if page.name in facts):
            main, full = (tokens(extract_text(page, networks[page.fold], args.script, v)) for v in ("main", "full"))
            hits.append([phrase(tokens(fact["answer"])) in phrase(main) for fact in facts[page.name]])
            sizes.update(main=len(main), full=len(full))
        share, whole = mean(hit for each in hits for hit in each), mean(map(all, hits))
        print(f"facts {share:.3f}, pages with all {whole:.3f}, size {sizes['main'] / sizes['full']:.3f}")


if __name__ == "__main__":
    main()
