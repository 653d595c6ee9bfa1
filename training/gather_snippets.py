"""Make the SNIPPETS folder from a clone of trafilatura: the listed pages of its evaluation set."""

import argparse
import gzip
import json
from pathlib import Path

from corpus import snippets_name
from subject_labels import read_labels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    tests, listed, index = args.clone / "tests", read_labels(), {}
    (args.out / "html").mkdir(parents=True)
    for url, item in json.loads((tests / "evaldata.json").read_text(encoding="utf-8")).items():
        if snippets_name(url) in listed:
            name = f"{len(index):04}.html.gz"
            (args.out / "html" / name).write_bytes(gzip.compress(next(tests.rglob(item["file"])).read_bytes()))
            index[name] = {"url": url, "with": item["with"], "without": item["without"]}
    (args.out / "index.json").write_text(json.dumps(index))
    print(f"{len(index)} pages")


if __name__ == "__main__":
    main()
