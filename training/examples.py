"""Run pages through the product's own first steps, and attach what the loss needs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from corpus import Page
from invented import Material, Writer
from labels import align, complete, locate, tokens
from scripts import SCRIPTS, disguise, disguise_layout
from turbohtml import Element

from webreach.extraction.html.prepare.pipeline import Prepared, prepare
from webreach.extraction.html.select.blocks import Layout, lay_out
from webreach.extraction.html.select.features import Features, describe
from webreach.extraction.html.select.main_content import prune

BOX_WEIGHT = 0.075  # of all boxes of a page together; its blocks weigh about 0.35 to 1
PASSAGE_WEIGHT = 0.08


@dataclass
class Example:
    page: Page
    features: Features
    targets: np.ndarray  # each part's share of main content
    weights: np.ndarray  # each part's weight in the cross-entropy
    word_counts: np.ndarray  # of each block
    truth_words: int  # zero where the whole truth is not known
    variants: list["Example"] = field(default_factory=list)  # pages made from this one, which share its fold

    def f1(self, kept: np.ndarray) -> float:
        hits = self.targets[self.features.tree.blocks] * self.word_counts
        return float(2 * (hits @ kept) / max(self.word_counts @ kept + self.truth_words, 1))


def read_examples(pages: list[Page], rng: np.random.Generator) -> Iterator[tuple[Example, Layout]]:
    for page in pages:
        prepared = prepare(page.html(), page.url, keeps_menus=False)
        layout = lay_out(prepared.body)
        if prepared.is_recovered or prepared.verdict.obstacle or not layout or not layout.texts:
            continue  # the product selects nothing on such a page
        features = describe(layout, prepared.title or "", page.url, prepared.description or "")
        if page.truth is None:
            yield _from_passages(page, layout, features), layout
        else:
            truth = tokens(page.truth)
            blocks = [tokens(text) for text in layout.texts]
            aligned = align(blocks, truth)
            shares = complete(features, aligned, page.kind)
            truth_words = len(truth) + int((shares - aligned) @ [len(block) for block in blocks])
            example = _from_shares(page, layout.texts, features, shares, truth_words)
            if (shares > 0.5).sum() >= 2 and example.f1(shares > 0.5) >= 0.9:
                example.variants = list(_variants(example, prepared, layout, rng))
            yield example, layout


def _from_shares(page: Page, texts: list[str], features: Features, shares: np.ndarray, truth_words: int) -> Example:
    tree = features.tree
    counts = np.array([len(tokens(text)) for text in texts], np.float32)
    sizes = np.maximum(counts, 0.3)
    targets = (tree.totals(shares * sizes) / tree.totals(sizes)).clip(0, 1).astype(np.float32)
    weights = np.full(len(targets), BOX_WEIGHT / len(targets), np.float32)
    roots = np.sqrt(sizes)
    weights[tree.blocks] = 0.35 * roots / np.sqrt(roots.sum() * max(roots @ shares, roots.sum() / 10))
    example = Example(page, features, targets, weights, counts, truth_words)
    # Where the page lacks much of its truth, or the truth is empty, the labels say little.
    example.weights *= example.f1(shares > 0.45) ** 2
    return example


def _from_passages(page: Page, layout: Layout, features: Features) -> Example:
    """Label only the blocks that hold a passage. One that occurs several times is weaker evidence for each place."""
    blocks = features.tree.blocks
    targets, weights = np.zeros((2, len(layout.parents)), np.float32)
    for target, passages in ((0, page.unwanted), (1, page.wanted)):
        for places in (locate(layout.texts, passage) for passage in passages):
            for place in places:
                targets[blocks[place]] = target
                weights[blocks[place]] = PASSAGE_WEIGHT / len(places) ** (1 + target) / len(place)
    return Example(page, features, targets, weights, np.zeros(len(blocks), np.float32), 0)


def _variants(example: Example, prepared: Prepared, layout: Layout, rng: np.random.Generator) -> Iterator[Example]:
    """Yield the page cut short, its frame around invented content, and pages invented from its words."""
    tree = example.features.tree
    is_content = example.targets[tree.blocks] > 0.5
    material = _material(prepared, layout, is_content)
    for part, is_wanted in zip(tree.blocks, is_content, strict=True):
        for node in layout.nodes[part]:
            (node if isinstance(node, Element) else node.wrap(Element("font"))).attrs["data-truth"] = str(
                int(is_wanted)
            )
    layout = lay_out(prepared.body)
    prune(layout, example.features, _shortened(example.features, is_content, rng))
    if rng.random() < 0.3:
        for landmark in prepared.body.select("main,article,section,header,footer,nav,aside"):
            landmark.tag = "div"
            landmark.attrs.pop("role", None)
    yield _from_marks(example.page, prepared, prepared.body, rng)
    if material is None:
        return
    page = replace(example.page, kind="invented")
    first, *others = prepared.body.select("[data-truth='1']")
    if not first.closest("li,tr,h1,body > *:not(:has([data-truth='0']))") and first.parent is not None:
        for element in others:
            element.extract()
        holder = Element("div", {"data-truth": "1"})
        first.replace_with(holder)
        with_title = prepared.body.select_one("h1") is None
        holder.set_inner_html(Writer(material, int(rng.integers(1 << 30))).content(with_title=with_title))
        yield _from_marks(page, prepared, prepared.body, rng)
    for _ in range(2):
        body = prepare(Writer(material, int(rng.integers(1 << 30))).page(), None, keeps_menus=False).body
        yield _from_marks(page, prepared._replace(description=None), body, rng)


def _shortened(features: Features, is_content: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Choose the start of the content and some of what surrounds it. The data sets have few short pages."""
    tree, content = features.tree, np.flatnonzero(is_content)
    kept = np.ones(len(is_content), bool)
    length = int(np.exp(rng.uniform(np.log(2), np.log(40))))
    if length < len(content):
        kept[content[length] : content[-1] + 1] = False
    is_cut = (tree.totals(is_content) == 0) & (rng.random(len(tree.parents)) < rng.uniform(0, 0.5))
    for start, end in zip(tree.starts[is_cut], tree.ends[is_cut], strict=True):
        kept[start:end] &= features.title_match[start:end] > 0.6
    return kept


def _material(prepared: Prepared, layout: Layout, is_content: np.ndarray) -> Material | None:
    content = " ".join(
        text for text, is_wanted in zip(layout.texts, is_content, strict=True) if is_wanted and len(text) > 80
    )
    sentences = [sentence for sentence in re.split(r"(?<=[.?!]) ", content) if 25 < len(sentence) < 250]
    links = (" ".join(link.text.split()) for link in prepared.body.select("nav a,header a,footer a"))
    labels = [label for label in links if 2 < len(label) < 25]
    small_print = [text for text in layout.texts[np.flatnonzero(is_content)[-1] + 1 :][-4:] if 15 < len(text) < 150]
    if len(sentences) < 8 or len(labels) < 8 or not small_print or not prepared.title:
        return None
    return Material(prepared.title, sentences, labels, small_print)


def _from_marks(page: Page, prepared: Prepared, body: Element, rng: np.random.Generator) -> Example:
    """Label by the nearest `data-truth`. Hints are withheld, and the script changed, at random."""
    layout = lay_out(body)
    texts = layout.texts
    title, url, description = (
        (hint or "") if rng.random() < chance else ""
        for hint, chance in ((prepared.title, 0.9), (page.url, 0.5), (prepared.description, 0.5))
    )
    if rng.random() < 0.2:
        script = SCRIPTS[rng.integers(len(SCRIPTS))]
        disguise_layout(layout, script)
        title, description = disguise(title, script), disguise(description, script)
    features = describe(layout, title, url, description)
    shares = np.zeros(len(texts), np.float32)
    for block, part in enumerate(features.tree.blocks):
        node = layout.nodes[part][0]
        element = node if isinstance(node, Element) else node.parent
        mark = (node is element and element.select_one("[data-truth]")) or element.closest("[data-truth]")
        shares[block] = mark is not None and mark.attr("data-truth") == "1"
    return _from_shares(page, texts, features, shares, int(shares @ [len(tokens(text)) for text in texts]))
