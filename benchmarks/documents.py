"""Times document conversion against other libraries, in the same run.

    pip install "markitdown[pdf,docx,xlsx,pptx]" pypdf feedparser
    python -m benchmarks.documents [FOLDER]

The real PDFs are those anywhere under the folder, gzipped or not: by default, the manuals of Debian's packages.
Times are wall time, the best of several runs, because webreach converts in a child process and its cost there counts.
"""

import argparse
import gzip
import io
import logging
import textwrap
import time
from pathlib import Path

import feedparser
import pypdf
from markitdown import MarkItDown, StreamInfo

from tests.support import documents
from webreach.extraction.convert import convert

SENTENCE = "The keeper counts the boats at dawn and writes each name in a ledger that is bound in green cloth. "
MARKITDOWN = MarkItDown()


def markitdown(body, suffix):
    return MARKITDOWN.convert_stream(io.BytesIO(body), stream_info=StreamInfo(extension=f".{suffix}")).markdown


PEERS = {
    "pdf": {"pypdf": lambda body, _: [page.extract_text() for page in pypdf.PdfReader(io.BytesIO(body)).pages]},
    "rss": {"feedparser": lambda body, _: feedparser.parse(io.BytesIO(body))},
}


def feed(entries):
    item = (
        "<item><title>Notice {0}</title><link>https://harbour.test/{0}</link><pubDate>07 Apr 2031 08:00 GMT</pubDate>"
        f"<description><![CDATA[<p>{SENTENCE * 4}<a href='/more'>More</a></p>]]></description></item>"
    )
    items = "".join(map(item.format, range(entries)))
    return f'<?xml version="1.0"?><rss><channel><title>Notices</title>{items}</channel></rss>'.encode()


def generated(scale):
    yield (
        f"PDF, {5 * scale} pages of plain lines",
        "pdf",
        [documents.pdf([textwrap.fill(SENTENCE * 30, 85)] * 5 * scale)],
    )
    yield f"Word, {100 * scale} paragraphs", "docx", [documents.docx([SENTENCE * 3] * 100 * scale)]
    rows = [[f"Part {n}", n, n / 8, "in stock"] for n in range(500 * scale)]
    yield f"Excel, {len(rows)} rows", "xlsx", [documents.xlsx({"Stock": rows})]
    yield f"RSS, {20 * scale} entries", "rss", [feed(20 * scale)]


def best_seconds(read, bodies, suffix, runs):
    times = []
    for _ in range(runs):
        started = time.perf_counter()
        for body in bodies:
            read(body, suffix)
        times.append(time.perf_counter() - started)
    return min(times)


def ours(body, _suffix):
    return convert(body)


def real_pdfs(folder):
    bodies = [path.read_bytes() for path in sorted(folder.rglob("*.pdf"))]
    bodies += [gzip.decompress(path.read_bytes()) for path in sorted(folder.rglob("*.pdf.gz"))]
    pages = sum(len(pypdf.PdfReader(io.BytesIO(body)).pages) for body in bodies)
    return f"PDF, {len(bodies)} real files of {pages:,} pages", "pdf", bodies


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path, default="/usr/share/doc")
    folder = parser.parse_args().folder
    logging.disable()  # the peers report every oddity of a file
    first = best_seconds(ours, [documents.pdf([SENTENCE[:60]])], "pdf", runs=1)
    print("| Input | ms | Times as fast as markitdown | As the format's own library |\n|---|--:|--:|---|")
    print(f"| First PDF, with the worker's start | {first * 1000:.0f} | | |")
    inputs = sorted(((*case, 5) for scale in (1, 10) for case in generated(scale)), key=lambda case: case[0][:3])
    for name, suffix, bodies, runs in [(*real_pdfs(folder), 1), *inputs]:
        seconds = best_seconds(ours, bodies, suffix, runs)
        # markitdown refuses long manuals, so it is left out of the single run on real files.
        general = f"{best_seconds(markitdown, bodies, suffix, runs) / seconds:.1f}" if runs > 1 else ""
        own = (
            f"{best_seconds(read, bodies, suffix, runs) / seconds:.1f} ({peer})"
            for peer, read in PEERS.get(suffix, {}).items()
        )
        print(f"| {name} | {seconds * 1000:,.1f} | {general} | {''.join(own)} |", flush=True)


if __name__ == "__main__":
    main()
