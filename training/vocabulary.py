"""Choose the words that the network knows, and describe each by a pretrained multilingual model.

The network learns only a projection of those descriptions. So it treats "related" and "similar" alike after seeing
either, and cannot learn a site by heart from its class names.
"""

import re
from collections import Counter, defaultdict

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from examples import Example
from webreach.extraction.html.select.blocks import Layout
from webreach.extraction.html.select.network import WORD_SLOTS
from webreach.extraction.html.select.words import split_words

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
DIMENSIONS = 96
MIN_DOMAINS = 3


def spellings_in(layout: Layout) -> set[str]:
    names = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", " ".join(layout.names + layout.hrefs))
    return set(re.findall(r"[^\W\d_]+|\d+", " ".join([*(text[:160] for text in layout.texts), names]).lower()))


def common_words(examples: list[Example]) -> np.ndarray:
    """Return the sorted hashes of words that many domains use; of two that share a slot, the commoner."""
    by_domain = defaultdict(set)
    for example in examples:
        by_domain[example.page.domain].update(example.features.bags.words.tolist())
    counts = Counter(word for words in by_domain.values() for word in words)
    slots = {
        word % WORD_SLOTS: word for count, word in sorted((c, w) for w, c in counts.items()) if count >= MIN_DOMAINS
    }
    return np.array(sorted(slots.values()), np.uint32)


def word_vectors(hashes: np.ndarray, spellings: Counter[str]) -> dict[int, np.ndarray]:
    """Encode the commonest spelling of each hash, and keep the leading principal components."""
    ranked = sorted(spellings, key=lambda word: (-spellings[word], word))
    split, wanted = split_words(ranked, []), set(hashes.tolist())
    best: dict[int, str] = {}
    for word, owner in zip(split.hashes.tolist(), split.owners, strict=True):
        if word in wanted:
            best.setdefault(word, ranked[owner][:20])
    order = sorted(best, key=lambda word: len(best[word]))
    tokenizer = AutoTokenizer.from_pretrained(ENCODER, revision=REVISION)
    encoder = AutoModel.from_pretrained(ENCODER, revision=REVISION).eval()
    rows = []
    with torch.no_grad():
        for at in range(0, len(order), 256):
            batch = tokenizer([best[word] for word in order[at : at + 256]], padding=True, return_tensors="pt")
            rows.append((encoder(**batch)[0] * batch["attention_mask"][..., None]).sum(1).numpy())
    vectors = np.concatenate(rows)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    vectors -= vectors.mean(0)
    vectors = vectors @ np.linalg.svd(vectors, full_matrices=False)[2][:DIMENSIONS].T
    vectors /= np.sqrt(vectors.std(0))
    return dict(zip(order, vectors / vectors.std(), strict=True))
