"""CPU time from bytes to Markdown, against other extractors in the same run, and on pages ten times the size.

    pip install trafilatura rs-trafilatura    # the second has wheels for Python 3.12 only
    python -m benchmarks.extraction WCXB_FOLDER

The folder holds WCXB's `html/*.html.gz`. A peer that is not installed is left out.
"""

import argparse
import gzip
import importlib.util
import re
import time
import tracemalloc
from collections import defaultdict
from pathlib import Path
from statistics import mean, median

import turbohtml

from webreach.extraction.html.convert import convert_html
from webreach.extraction.job import Job

URL = "https://site.test/page"
SCALED_PAGES = 40


def extractors():
    # Not `convert`, which hands the largest pages to a child process, whose CPU time would not be counted.
    found = {"webreach": lambda body: Job(body, "html", "text/html", URL).run()}
    if importlib.util.find_spec("rs_trafilatura"):
        import rs_trafilatura

        found["rs-trafilatura"] = lambda body: rs_trafilatura.extract_bytes(body, url=URL)
    if importlib.util.find_spec("trafilatura"):
        import trafilatura

        found["trafilatura"] = lambda body: trafilatura.extract(body, url=URL)
    found["turbohtml"] = turbohtml_markdown
    return found


def turbohtml_markdown(body):
    content = turbohtml.parse(body).main_content()
    return content.to_markdown() if content else ""


def cpu_ms(function, argument):
    started = time.process_time()
    function(argument)
    return 1000 * (time.process_time() - started)


def compare(bodies):
    systems = extractors()
    times = defaultdict(list)
    for extract in systems.values():
        extract(bodies[0])  # loads whatever is loaded on first use
    for body in bodies:
        for name, extract in systems.items():
            times[name].append(cpu_ms(extract, body))
    print(f"{len(bodies):,} pages.\n\n| | Mean ms | Median ms | webreach / it |\n|---|--:|--:|--:|")
    for name, values in times.items():
        print(f"| {name} | {mean(values):.2f} | {median(values):.2f} | {mean(times['webreach']) / mean(values):.3f} |")


def main_view(html):
    return convert_html(html, url=URL, view="main")


def peak_mb(html):
    tracemalloc.start()
    main_view(html)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def scale(bodies):
    """Each page against itself with its body written ten times."""
    pairs = []
    for body in bodies[:: max(1, len(bodies) // SCALED_PAGES)]:
        html = body.decode(errors="replace")
        if len(html) < 1_000_000 and (opening := re.search(r"<body[^>]*>", html)):
            pairs.append((html, html[: opening.end()] + html[opening.end() :] * 10))
    size, cpu, memory = (
        [sum(map(measure, pages)) for pages in zip(*pairs, strict=True)]
        for measure in (len, lambda html: cpu_ms(main_view, html), peak_mb)
    )
    print(
        f"\n{len(pairs)} pages at {size[1] / size[0]:.1f} times their size: "
        f"{cpu[1] / cpu[0]:.1f} times the CPU, {memory[1] / memory[0]:.1f} times the peak memory."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    pages = [gzip.decompress(file.read_bytes()) for file in sorted(parser.parse_args().folder.glob("html/*.html.gz"))]
    compare(pages)
    scale(pages)
