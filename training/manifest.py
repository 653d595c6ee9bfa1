"""Record what the shipped weights were made from, so that anyone can make them again and compare."""

import hashlib
import json
import platform
from importlib.metadata import version
from pathlib import Path

import subject_labels
from corpus import Page

FILE = Path(__file__).with_suffix(".json")
_PACKAGES = ("numpy", "scipy", "tokenizers", "torch", "transformers", "turbohtml", "w3lib")


def write_manifest(pages: list[Page], seed: int, weights: Path) -> None:
    data = hashlib.sha256()
    for page in pages:
        data.update(page.body() + json.dumps([page.url, page.kind, page.truth, page.wanted, page.unwanted]).encode())
    record = {
        "seed": seed,
        "versions": {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES},
        "machine": platform.machine(),
        "pages": len(pages),
        "sha256": {
            "pages": data.hexdigest(),
            "labels": hashlib.sha256(subject_labels.FILE.read_bytes()).hexdigest(),
            "weights": hashlib.sha256(weights.read_bytes()).hexdigest(),
        },
    }
    FILE.write_text(json.dumps(record, indent=2) + "\n")
