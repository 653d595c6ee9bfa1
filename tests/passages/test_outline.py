import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.passages.pages import MANUAL, PDF_PAGES, content_types, filler, parts, pdf, reader, texts
from webreach.passages.query import Query


def outline(page, **options):
    markdown = page.read(Query(view="outline", **options)).markdown
    return [(int(a), name, int(n)) for a, name, n in re.findall(r"^\[(\d+)\] (.*) \((\d+).*\)$", markdown, re.M)]


def headings(text, **fields):
    return [name for _, name, _ in outline(reader(text, **fields)) if re.match("#+ ", name)]


def test_the_outline_gives_each_heading_with_its_offset_and_the_size_of_its_section():
    install, use = MANUAL.index("## Install"), MANUAL.index("## Use")
    entries = outline(reader(MANUAL))
    assert entries[:2] == [(0, "# Manual", len(MANUAL)), (install, "## Install", use - install)]
    assert len(entries) == 6
    assert all(MANUAL.startswith(name, start) for start, name, _ in entries)


@pytest.mark.parametrize(
    "code",
    [
        "```sh\n# comment\n```",
        "~~~\n```\n# comment\n~~~",
        "````\n```\n# comment\n```\n````",
        "- ```\n  # comment\n  ```",
        "1. item\n\n   ```\n   # comment\n   ```",
        "    # comment",
        "```inline``` code",
        "#hashtag",
    ],
)
def test_a_hash_in_code_is_not_a_heading(code):
    assert headings(f"# One\n\n{code}\n\n## Two\n") == ["# One", "## Two"]


@pytest.mark.parametrize("content_type", ["text/plain", "text/x-python", "application/yaml"])
def test_source_files_have_no_headings(content_type):
    assert headings("import os\n\n# comment\n\n## another\n", content_type=content_type) == []


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_markdown_files_have_underlined_headings_and_front_matter(newline):
    text = "---\n# note\ntitle: x\n---\n\nOne\n===\n\nText\n\n---\n\nTwo\n---\n\n### [Three](http://a.test) ###\n"
    assert headings(text.replace("\n", newline), content_type="text/markdown") == ["# One", "## Two", "### Three"]


def test_a_heading_cannot_become_a_link_or_a_tag_in_the_outline():
    assert headings(r"# \[a\](http://a.test) \<img>") == [r"# [a]\(http://a.test) \<img>"]


def test_a_short_budget_drops_the_deepest_entries_and_says_so():
    page = reader("# T\n\n" + "".join(f"## Part {n}\n\n" + "### Detail\n\ntext\n\n" * 20 for n in range(5)))
    part = page.read(Query(view="outline", max_chars=250))
    assert part.markdown.count("## Part") == 5
    assert part.next_index is None
    assert f"max_chars={part.total_chars} shows all" in part.notes[0]


def test_an_outline_too_long_at_its_top_level_is_paged():
    page = reader("".join(f"## Part {n}\n\ntext\n\n" for n in range(100)))
    read = [part.markdown for part in parts(page, view="outline", max_chars=300)]
    assert len(read) > 1
    assert "".join(read) == page.read(Query(view="outline")).markdown


def test_a_page_without_headings_is_outlined_by_the_openings_of_its_stretches():
    text = filler(100)
    entries = outline(reader(text))
    assert len(entries) > 10
    assert all(text.startswith(name.rstrip("…"), start) for start, name, _ in entries)
    assert sum(size for *_, size in entries) == len(text)


def test_a_pdf_without_headings_is_outlined_by_page():
    lines = pdf().read(Query(view="outline")).markdown.splitlines()[1:]
    assert len(lines) == 3
    assert re.fullmatch(rf"\[{len(PDF_PAGES[0])}\] Opening of sheet 2.* \({len(PDF_PAGES[1])}, page 2\)", lines[1])


@given(texts, content_types, st.integers(1, 400))
def test_any_outline_keeps_to_the_budget(text, content_type, max_chars):
    page = reader(text, content_type=content_type)
    assert all(len(part.markdown) <= max_chars for part in parts(page, view="outline", max_chars=max_chars))


def test_half_an_escaped_emoji_stays_an_escape():
    text = '["cut \\ud83d\\ud83d"]'
    assert outline(reader(text, content_type="application/json")) == [(0, text, len(text))]
