"""Run pages through the product's own first steps, and attach what the loss needs."""

import re
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, field, replace

import numpy as np
from body_labels import align, complete, locate, tokens
from corpus import FOLDS, Page
from invented import Material, Writer
from scripts import SCRIPTS, disguise, disguise_layout
from subject_labels import VALUES, read_labels, subject_of
from turbohtml import Element

from webreach.errors import WebError
from webreach.extraction.html.prepare.pipeline import Prepared, prepare
from webreach.extraction.html.select.blocks import TRAITS, Layout, lay_out
from webreach.extraction.html.select.features import Features, describe
from webreach.extraction.html.select.main_content import prune

BOX_WEIGHT = 0.075  # of all boxes of a page together; its blocks weigh about 0.35 to 1
SUBJECT_WEIGHT = 3.5
USUAL_PAGE = 300  # the sum of its blocks' sizes
EITHER_WEIGHT = 0.4
EITHER_IN_ARTICLES = 0.25  # there it is mostly captions and credits
_PIECES = sum(TRAITS[tag] for tag in ("ul", "ol", "dl", "table", "blockquote", "pre", "details"))

Lesson = tuple[np.ndarray, np.ndarray]  # each part's target and weight


@dataclass
class Example:
    page: Page
    features: Features
    # One row for each part; a column for the body, as the public sets know it, and one for the subject.
    targets: np.ndarray
    weights: np.ndarray  # in the cross-entropy
    word_counts: np.ndarray  # of each block
    truth_words: int  # zero where the whole body is not known
    variants: list["Example"] = field(default_factory=list)  # pages made from this one, which share its fold


def read_examples(pages: list[Page], rng: np.random.Generator) -> Iterator[tuple[Example, Layout]]:
    labels, grafts = read_labels(), [[] for _ in range(FOLDS)]
    for page in pages:
        try:
            prepared = prepare(page.html(), page.url, keeps_menus=False)
        except WebError:
            continue
        layout = lay_out(prepared.body)
        if prepared.is_recovered or prepared.verdict.obstacle or not layout or not layout.texts:
            continue  # the product selects nothing on such a page
        features = describe(layout, prepared.title or "", page.url, prepared.description or "")
        subject = subject_of(layout.texts, labels[page.name].blocks)
        if page.kind == "article":
            subject[subject == VALUES["?"]] = EITHER_IN_ARTICLES
        counts = _word_counts(layout)
        if page.truth is None:
            shares = _from_passages(page, layout, subject == 1)
            truth_words, agreement = int(shares @ counts), float(bool(labels[page.name].blocks))
        else:
            truth = tokens(page.truth)
            aligned = align([tokens(text) for text in layout.texts], truth)
            shares = complete(features, aligned, page.kind)
            truth_words = len(truth) + int((shares - aligned) @ counts)
            # Where the page lacks much of its truth, or the truth is empty, the labels say little.
            agreement = 2 * (shares * counts) @ (shares > 0.45) / max(counts @ (shares > 0.45) + truth_words, 1)
        lessons = _body(features, shares, counts, agreement**2), _subject(features, subject)
        example = _example(page, features, *lessons, counts, truth_words)
        own_grafts = _grafts_from(layout, features, subject)
        if agreement >= 0.9 and (shares > 0.5).sum() >= 2:
            example.variants = list(_variants(example, subject, prepared, layout, grafts[page.fold], rng))
        grafts[page.fold] += own_grafts
        yield example, layout


def _grafts_from(layout: Layout, features: Features, subject: np.ndarray) -> list[str]:
    """Boxes to put into other pages: appeals, teasers and comments, and also lists, tables and quotations.

    With noise alone, the network would learn to drop whatever differs from the text around it.
    """
    tree, wanted = features.tree, np.flatnonzero(subject == 1)
    if not len(wanted):
        return []
    is_near = (tree.starts > wanted[0]) & (tree.starts < wanted[-1] + 8)
    is_near &= (features.part_lengths > 40) & (features.part_lengths < 2000)
    is_near &= (tree.inherited & (TRAITS["nav"] | TRAITS["footer"])) == 0
    is_noise = np.append(tree.totals(subject != 0) == 0, False)
    is_piece = (tree.totals(subject != 1) == 0) & ((tree.traits & _PIECES) > 0)
    grafts = []
    for truth, is_fit, most in ((0, is_noise[:-1] & ~is_noise[tree.parents], 4), (1, is_piece, 3)):
        boxes = (layout.nodes[part][0] for part in np.flatnonzero(is_fit & is_near))
        markup = dict.fromkeys(box.html for box in boxes if isinstance(box, Element))
        grafts += [f"<div data-truth={truth}>{html}</div>" for html in list(markup)[:most]]
    return grafts


def _word_counts(layout: Layout) -> np.ndarray:
    return np.array([len(tokens(text)) for text in layout.texts], np.float32)


def _example(page: Page, features: Features, body: Lesson, subject: Lesson, counts: np.ndarray, words: int) -> Example:
    targets, weights = (np.stack(pair, axis=1).astype(np.float32) for pair in zip(body, subject, strict=True))
    return Example(page, features, targets, weights, counts, words)


def _body(features: Features, shares: np.ndarray, counts: np.ndarray, trust: float) -> Lesson:
    tree, sizes = features.tree, np.maximum(counts, 0.3)
    targets = (tree.totals(shares * sizes) / tree.totals(sizes)).clip(0, 1)
    weights = np.full(len(targets), BOX_WEIGHT / len(targets))
    roots = np.sqrt(sizes)
    weights[tree.blocks] = 0.35 * roots / np.sqrt(roots.sum() * max(roots @ shares, roots.sum() / 10))
    return targets, weights * trust


def _subject(features: Features, values: np.ndarray) -> Lesson:
    """A fact may be one word, so a short block counts nearly as much as a long one."""
    tree, is_known = features.tree, ~np.isnan(values)
    sizes = features.lengths**0.25 * is_known * np.where((values > 0) & (values < 1), EITHER_WEIGHT, 1)
    totals = tree.totals(sizes)
    targets = (tree.totals(np.nan_to_num(values) * sizes) / np.maximum(totals, 1e-6)).clip(0, 1)
    weights = (totals > 1e-3) * BOX_WEIGHT / len(targets)
    weights[tree.blocks] = SUBJECT_WEIGHT * sizes / np.sqrt(max(totals[-1], 1) * USUAL_PAGE)
    return targets, weights


def _from_passages(page: Page, layout: Layout, is_wanted: np.ndarray) -> np.ndarray:
    """Our labels stand in for the body, except where a passage that occurs once says otherwise."""
    shares = is_wanted.astype(np.float32)
    for share, passages in ((0, page.unwanted), (1, page.wanted)):
        for places in (locate(layout.texts, passage) for passage in passages):
            if len(places) == 1:
                shares[places[0]] = share
    return shares


def _variants(
    example: Example,
    subject: np.ndarray,
    prepared: Prepared,
    layout: Layout,
    grafts: list[str],
    rng: np.random.Generator,
) -> Iterator[Example]:
    """Yield the page with others' boxes in it, cut short, and around invented content; then pages of its words."""
    tree = example.features.tree
    is_content = example.targets[tree.blocks, 0] > 0.5
    material = _material(prepared, layout, is_content)
    for part, is_wanted, value in zip(tree.blocks, is_content, subject, strict=True):
        for node in layout.nodes[part]:
            element = node if isinstance(node, Element) else node.wrap(Element("font"))
            element.attrs["data-truth"] = f"{int(is_wanted)} {value}"
    if grafts and prepared.body.select_one("p[data-truth^='1']"):
        body = deepcopy(prepared.body)
        lines = body.select("p[data-truth^='1']")
        for at in rng.integers(len(grafts), size=rng.integers(1, 5)):
            graft = Element("div")
            graft.set_inner_html(grafts[at])
            lines[-1 if rng.random() < 0.5 else rng.integers(len(lines))].insert_after(graft)
        yield _from_marks(example.page, prepared, body, rng)
    layout = lay_out(prepared.body)
    prune(layout, example.features, _shortened(example.features, is_content, rng))
    if rng.random() < 0.3:
        for landmark in prepared.body.select("main,article,section,header,footer,nav,aside"):
            landmark.tag = "div"
            landmark.attrs.pop("role", None)
    yield _from_marks(example.page, prepared, prepared.body, rng)
    if material is None:
        return
    first, *others = prepared.body.select("[data-truth^='1']")
    if not first.closest("li,tr,h1,body > *:not(:has([data-truth^='0']))") and first.parent is not None:
        for element in others:
            element.extract()
        holder = Element("div", {"data-truth": "1"})
        first.replace_with(holder)
        with_title = prepared.body.select_one("h1") is None
        writer = Writer(material, int(rng.integers(1 << 30)))
        holder.set_inner_html(writer.content(with_title=with_title))
        yield _from_marks(replace(example.page, kind=writer.kind), prepared, prepared.body, rng)
    for _ in range(2):
        writer = Writer(material, int(rng.integers(1 << 30)))
        body = prepare(writer.page(), None, keeps_menus=False).body
        yield _from_marks(replace(example.page, kind=writer.kind), prepared._replace(description=None), body, rng)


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
    """Label by the nearest `data-truth`: one value, or the body's and the subject's.

    Hints are withheld, and the script changed, at random.
    """
    layout = lay_out(body)
    counts = _word_counts(layout)
    title, url, description = (
        (hint or "") if rng.random() < chance else ""
        for hint, chance in ((prepared.title, 0.9), (page.url, 0.5), (prepared.description, 0.5))
    )
    if rng.random() < 0.2:
        script = SCRIPTS[rng.integers(len(SCRIPTS))]
        disguise_layout(layout, script)
        title, description = disguise(title, script), disguise(description, script)
    features = describe(layout, title, url, description)
    shares, subject = np.zeros((2, len(layout.texts)), np.float32)
    for block, part in enumerate(features.tree.blocks):
        node = layout.nodes[part][0]
        element = node if isinstance(node, Element) else node.parent
        if mark := (node is element and element.select_one("[data-truth]")) or element.closest("[data-truth]"):
            values = mark.attr("data-truth").split()
            shares[block], subject[block] = float(values[0]), float(values[-1])
    lessons = _body(features, shares, counts, 1), _subject(features, subject)
    return _example(page, features, *lessons, counts, int(shares @ counts))
