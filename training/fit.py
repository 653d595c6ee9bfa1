"""Fit one model."""

import json
from pathlib import Path

import numpy as np
import torch
from batches import Batch, encode, stack
from model import Model
from torch import Tensor
from torch.nn import functional
from vocabulary import common_words

from examples import Example
from webreach.extraction.html.select.network import PAGE_KINDS, ScoringNetwork

EPOCHS = 10
BATCH_PAGES = 8
MATRIX_RATE = 0.02
OTHER_RATE = 0.004
WEIGHT_DECAY = 0.05
BATCH_VARIANTS = 4
KIND_WEIGHT = 0.2
AVERAGED_SHARE = 0.15  # the weights kept are a moving average over about this share of the steps


def fit(examples: list[Example], vectors: dict[int, np.ndarray], seed: int, file: Path) -> None:
    """Write the weights as the product loads them."""
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    vocabulary = np.array([word for word in common_words(examples).tolist() if word in vectors], np.uint32)
    pages = [encode(example, vocabulary) for example in examples]
    variants = [encode(variant, vocabulary) for example in examples for variant in example.variants]
    sample = np.concatenate([example.features.numbers[::5] for example in examples])
    model = Model(sample, np.array([vectors[word] for word in vocabulary.tolist()], np.float32))
    parameters = list(model.parameters())
    averages = [parameter.detach().clone() for parameter in parameters]
    optimizers = [
        torch.optim.Muon([p for p in parameters if _is_matrix(p)], MATRIX_RATE, WEIGHT_DECAY, momentum=0.9, ns_steps=4),
        torch.optim.AdamW([p for p in parameters if not _is_matrix(p)], OTHER_RATE, (0.9, 0.99), fused=True),
    ]
    order = np.concatenate([rng.permutation(len(pages)) for _ in range(EPOCHS)])
    steps = len(order) // BATCH_PAGES
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(o, lambda step: min((step + 1) / 60, 1, max((1 - step / steps) / 0.7, 0.3)))
        for o in optimizers
    ]
    for step, chosen in enumerate(order[: steps * BATCH_PAGES].reshape(steps, -1), 1):
        extra = [variants[at] for at in rng.integers(len(variants), size=BATCH_VARIANTS)]
        batch = stack([pages[at] for at in chosen] + extra, len(vocabulary), rng)
        model.zero_grad()
        _loss(model, batch).backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1.0, foreach=True)
        for part in (*optimizers, *schedules):
            part.step()
        for average, parameter in zip(averages, parameters, strict=True):
            average.lerp_(parameter.detach(), min(1, max(1 / (steps * AVERAGED_SHARE), 2 / step)))
    for average, parameter in zip(averages, parameters, strict=True):
        parameter.data = average
    write_weights(model.eval().export(vocabulary), file)

    # The product computes the same network by other means; a slip in either would otherwise go unseen.
    expected = model(stack(pages[:1], len(vocabulary), None))[0].detach().numpy()
    features = examples[0].features
    scores = ScoringNetwork(file).score(features)
    np.testing.assert_allclose([scores.body, scores.subject], expected[features.tree.blocks].T, atol=0.05)


def write_weights(arrays: dict[str, np.ndarray], file: Path) -> None:
    fields = [(name, array.dtype.str, array.shape) for name, array in arrays.items()]
    file.write_bytes(json.dumps(fields).encode() + b"\n" + b"".join(array.tobytes() for array in arrays.values()))


def _is_matrix(parameter: Tensor) -> bool:
    return parameter.ndim == 2 and min(parameter.shape) >= 16


def _loss(model: Model, batch: Batch) -> Tensor:
    """Cross-entropy on parts and page types, less each page's F1 were its blocks kept in proportion to their odds."""
    scores, kinds = model(batch)
    examples = batch.examples
    targets = torch.from_numpy(np.concatenate([example.targets for example in examples]))
    weights = torch.from_numpy(np.concatenate([example.weights for example in examples]))
    loss = functional.binary_cross_entropy_with_logits(scores, targets, weights, reduction="sum")

    words = torch.zeros(len(scores))
    for example, offset in zip(examples, batch.offsets, strict=False):
        words[example.features.tree.blocks + offset] = torch.from_numpy(example.word_counts)
    kept = scores[:, 0].sigmoid() * words
    pages = torch.from_numpy(batch.pages.indices).long()
    hits = torch.zeros(len(examples)).index_add(0, pages, kept * targets[:, 0])
    sizes = torch.tensor([example.truth_words + 1e-3 for example in examples]).index_add(0, pages, kept)
    loss -= (2 * hits / sizes).sum()

    known = torch.tensor([PAGE_KINDS.index(example.page.kind) for example in examples])
    return (loss + KIND_WEIGHT * functional.cross_entropy(kinds, known, reduction="sum")) / len(examples)
