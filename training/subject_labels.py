"""The project's own labels: whether each block is about its page's subject.

A line of `subject_labels.txt` holds a page's name, its type, and then its blocks in reading order: three characters of
a hash for each, in runs that start with `+` (keep), `-` (drop) or `?` (either). A page with no runs is not labelled.
"""

import base64
import hashlib
import re
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

import numpy as np

FILE = Path(__file__).with_suffix(".txt")
VALUES = {"+": 1.0, "-": 0.0, "?": 0.5}
_HASH_CHARS = 3  # enough, as blocks are matched in order


class Labels(NamedTuple):
    kind: str
    blocks: list[tuple[str, str]]  # each one's hash and mark


def block_hash(text: str) -> str:
    letters = re.sub(r"[\W_]", "", text.lower())
    return base64.b64encode(hashlib.sha256(letters.encode()).digest(), b"._").decode()[:_HASH_CHARS]


def read_labels() -> dict[str, Labels]:
    labels = {}
    for line in FILE.read_text(encoding="ascii").splitlines():
        name, kind, *runs = line.split()
        blocks = [(run[at : at + _HASH_CHARS], run[0]) for run in runs for at in range(1, len(run), _HASH_CHARS)]
        labels[name] = Labels(kind, blocks)
    return labels


def subject_of(texts: list[str], labelled: list[tuple[str, str]]) -> np.ndarray:
    """Return each block's value, or NaN. A block that has changed since it was labelled takes its place's one mark."""
    values = np.full(len(texts), np.nan, np.float32)
    known = [VALUES[mark] for _, mark in labelled]
    matcher = SequenceMatcher(None, [digest for digest, _ in labelled], [*map(block_hash, texts)], autojunk=False)
    for change, start, end, new_start, new_end in matcher.get_opcodes():
        if change == "equal":
            values[new_start:new_end] = known[start:end]
        elif len(around := set(known[start:end] or known[max(start - 1, 0) : end + 1])) == 1:
            values[new_start:new_end] = around.pop()
    return values
