"""Counts the code blocks and tables of real documentation that reach the main view whole.

    apt install python3-doc postgresql-doc git-doc rust-doc nodejs-doc default-jdk-doc
    python benchmarks/structure.py [--pages N] [--verbose] [/usr/share/doc]

The truth is each generator's own content element, which the extractor is not told. The Markdown is read back with
markdown-it. A code block survives if one code block of the output has exactly its lines, indentation included. A table
survives if each of its rows is a row of a table in the output, with the same cells in order; one whose cells are all
there, but as ordinary blocks, is counted apart. A block of code in a cell counts as part of its table.
"""

import argparse
import re
import unicodedata
from collections import Counter
from pathlib import Path

import turbohtml
from markdown_it import MarkdownIt

from webreach.extraction.html.convert import convert_html

# Generator: its pages, its content element, and what inside that is navigation, a control or a tooltip.
GENERATORS = {
    "Sphinx": ("python3/html/**/*.html", "div.body", ".headerlink,.linenos"),
    "DocBook": ("postgresql-doc-*/html/*.html", "body", ".navheader,.navfooter"),
    "AsciiDoc": ("git-doc/**/*.html", "#content", ".admonitionblock .icon"),
    "rustdoc": ("rust-doc/html/std/**/*.html", "#main-content", ".notable-traits,.tooltip,.hideme,.test-arrow"),
    "mdBook": ("rust-doc/html/[br]e*/**/*.html", "main", "button"),
    "Node.js": ("nodejs/api/*.html", "#apicontent", "button,.mark"),
    "Javadoc": ("openjdk-*-doc/api/java.base/**/*.html", "main", "button"),
}
READER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def lines_of(pre):
    for line_break in pre.select("br"):
        line_break.replace_with(turbohtml.Text("\n"))
    for line in pre.select("div"):
        line.append(turbohtml.Text("\n"))
    text = pre.text.replace("\xa0", " ").replace("\u200b", "")
    return "\n".join(line.rstrip() for line in text.split("\n")).strip("\n")


def letters(node):
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", node.text))


def rows_of(table):
    rows = ([letters(cell) for cell in row.select(":scope > td")] for row in table.select("tr"))
    return [cells for row in rows if (cells := list(filter(None, row)))]


def is_in_order(cells, row):
    rest = iter(row)
    return all(any(cell in other for other in rest) for cell in cells)


def check(html, content_selector, furniture):
    """Yield what became of each code block and table, with its first words."""
    content = turbohtml.parse(html).select_one(content_selector)
    if content is None:
        return
    content.remove(f"{furniture},script,[hidden]")
    markdown = convert_html(html, url="https://docs.test/a/b/page.html", view="main").markdown
    result = turbohtml.parse(READER.render(markdown))
    blocks = {lines_of(pre) for pre in result.select("pre")}
    for pre in content.select("pre:not(td *,pre *)"):
        if code := lines_of(pre):
            yield "code kept" if code in blocks else "code lost", code[:70]
    rows = [[letters(cell) for cell in row.select("td,th")] for row in result.select("tr")]
    exact, text = {tuple(filter(None, row)) for row in rows}, letters(result)
    for table in content.select("table:not(td *)"):
        if wanted := rows_of(table):
            if all(tuple(cells) in exact or any(is_in_order(cells, row) for row in rows) for cells in wanted):
                yield "table kept", ""
            else:
                missing = [cell for cells in wanted for cell in cells if cell not in text]
                yield ("table lost", missing[0][:70]) if missing else ("as blocks", wanted[0][0][:70])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?", default=Path("/usr/share/doc"))
    parser.add_argument("--pages", type=int, default=150, help="for each generator, evenly spaced")
    parser.add_argument("--verbose", action="store_true", help="name what was lost")
    args = parser.parse_args()
    columns = ["pages", "code kept", "code lost", "table kept", "as blocks", "table lost"]
    print(f"| Generator | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    total = Counter()
    for name, (pattern, content_selector, furniture) in GENERATORS.items():
        files = [file for file in sorted(args.folder.glob(pattern)) if 2000 < file.stat().st_size < 10_000_000]
        counts = Counter()
        for file in files[:: max(1, len(files) // args.pages)]:
            counts["pages"] += 1
            for outcome, sample in check(file.read_text(errors="replace"), content_selector, furniture):
                counts[outcome] += 1
                if args.verbose and "kept" not in outcome:
                    print(f"  {outcome}: {file} {sample!r}")
        total += counts
        print(f"| {name} |", *(f"{counts[column]:,} |" for column in columns))
    print("| All |", *(f"{total[column]:,} |" for column in columns))


if __name__ == "__main__":
    main()
