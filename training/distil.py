"""Fit a model to the labels and to the average of several others, which steadies it at no cost when it runs."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from fit import fit
from scipy.special import expit

from examples import Example
from webreach.extraction.html.select.network import ScoringNetwork

TEACHERS = 3
TEACHERS_SHARE = 0.5


def distil(examples: list[Example], vectors: dict[int, np.ndarray], seed: int, file: Path) -> None:
    teachers = []
    with TemporaryDirectory() as folder:
        for number in range(1, TEACHERS + 1):
            fit(examples, vectors, seed + number, weights := Path(folder, f"{number}.bin"))
            teachers.append(ScoringNetwork(weights))
    fit([_softened(example, teachers) for example in examples], vectors, seed, file)


def _softened(example: Example, teachers: list[ScoringNetwork]) -> Example:
    scores = [teacher.score(example.features) for teacher in teachers]
    chances = expit(np.mean([(each.body, each.subject) for each in scores], axis=0).T)
    targets, blocks = example.targets.copy(), example.features.tree.blocks
    targets[blocks] += TEACHERS_SHARE * (chances - targets[blocks])
    return replace(example, targets=targets, variants=[_softened(each, teachers) for each in example.variants])
