"""Train the main-content model: the weights to ship and, with --folds, five more that each leave out a fifth."""

import argparse
from collections import Counter
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import torch
from corpus import FOLDS, read_pages
from distil import distil
from manifest import write_manifest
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
    pages = read_pages(args.wcxb, args.snippets)
    for example, layout in read_examples(pages, np.random.default_rng(args.seed)):
        examples.append(example)
        spellings.update(spellings_in(layout))
    vectors = word_vectors(common_words(examples), spellings)
    print(f"{len(examples)} pages, {len(vectors)} words", flush=True)

    jobs = {args.out: examples}
    for fold in range(FOLDS) if args.folds else ():
        args.folds.mkdir(parents=True, exist_ok=True)
        jobs[args.folds / f"{fold}.bin"] = [example for example in examples if example.page.fold != fold]
    # Forked, since the examples are too large to send.
    fork = get_context("fork").Process
    workers = [fork(target=distil, args=(chosen, vectors, args.seed, file)) for file, chosen in jobs.items()]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    if any(worker.exitcode for worker in workers):
        raise SystemExit("A fit failed.")
    if args.out == WEIGHTS_FILE:
        write_manifest(pages, args.seed, args.out)
    print("wrote", *jobs)


if __name__ == "__main__":
    main()
