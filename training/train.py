"""Train the main-content model: the weights to ship and, with --folds, five more that each leave out a fifth."""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
import torch
from corpus import FOLDS, read_snippets, read_wcxb
from fit import fit
from vocabulary import common_words, spellings_in, word_vectors

from examples import read_examples
from webreach.extraction.html.select.network import WEIGHTS_FILE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wcxb", type=Path, help="folder with html/ and ground-truth/")
    parser.add_argument("snippets", type=Path, help="folder with html/ and index.json")
    parser.add_argument("--folds", type=Path, help="folder for the cross-validation weights")
    parser.add_argument("--out", type=Path, default=WEIGHTS_FILE)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)

    examples, spellings = [], Counter()
    pages = read_wcxb(args.wcxb) + read_snippets(args.snippets)
    for example, layout in read_examples(pages, np.random.default_rng(args.seed)):
        examples.append(example)
        spellings.update(spellings_in(layout))
    vectors = word_vectors(common_words(examples), spellings)
    print(f"{len(examples)} pages, {len(vectors)} words", flush=True)

    fit(examples, vectors, args.seed, args.out)
    print(f"wrote {args.out}", flush=True)
    for fold in range(FOLDS) if args.folds else ():
        args.folds.mkdir(parents=True, exist_ok=True)
        others = [example for example in examples if example.page.fold != fold]
        fit(others, vectors, args.seed, args.folds / f"{fold}.bin")
        print(f"wrote fold {fold}", flush=True)


if __name__ == "__main__":
    main()
