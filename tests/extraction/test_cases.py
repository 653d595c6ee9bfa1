"""Small invented pages (model-written), each a kind of fault that users of other extractors report."""

import json
import re
from pathlib import Path

import pytest

from webreach.extraction.convert import convert

BASE = "http://site.test"
CASES = sorted(file.parent for file in (Path(__file__).parent / "cases").glob("*/case.json"))


def test_there_are_cases():
    assert CASES


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_the_page_keeps_what_matters_and_loses_what_does_not(case):
    wanted = json.loads((case / "case.json").read_text(encoding="utf-8"))
    document = convert((case / "body").read_bytes(), url=f"{BASE}/docs/guide/page", content_type=wanted["content_type"])
    markdown = document.markdown

    assert document.obstacle is None
    for text in wanted.get("contains", []):
        assert text.replace("{base}", BASE) in markdown
    for text in wanted.get("absent", []):
        assert text.replace("{base}", BASE) not in markdown
    for pattern in wanted.get("matches", []):
        assert re.search(pattern.replace("{base}", re.escape(BASE)), markdown, re.MULTILINE), markdown
