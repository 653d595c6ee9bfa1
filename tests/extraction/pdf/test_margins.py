"""Running heads, feet and page numbers, and the full view that keeps them."""

import pytest

import webreach
from tests.support.documents import docx, lines_at, pdf, text_at
from tests.support.mcp_client import fetch, page_of, stdio_client
from webreach import Settings, Web
from webreach.extraction.pdf.convert import convert_pdf
from webreach.extraction.pool import ConversionPool

LINE = "The keeper counts the boats at dawn and writes each name down"
BODY = lines_at([LINE] * 8, y=300)
HEAD, FOOT = 40, 750
MANUAL = pdf([text_at("Pump manual", y=HEAD) + BODY + text_at(str(n), 300, FOOT) for n in range(1, 5)])


def margins_of(pages):
    """What is left of each page besides its body."""
    _, *texts = convert_pdf(pdf(pages), full=False).markdown.split("[page ")
    assert all(text.count(LINE) == 8 for text in texts)
    return [" ".join(text.partition("]")[2].replace(LINE, "").split()) for text in texts]


def results(letters):
    return [{"P": "Inspection result: PASSED", "F": "Inspection result: FAILED", "-": ""}[each] for each in letters]


DATA = {
    "mixed results": results("PPFPPPFFP"),
    "results in two runs": results("PPPPFFFF"),
    "results by turns": results("PFPFPFPF"),
    "one failure first": results("F" + "P" * 20),
    "one failure last": results("P" * 20 + "F"),
    "only failures are marked": results("FFF-FFFF"),
    "the last pages are marked": results("---FFFF"),
    "invoice numbers in step": [f"Invoice no. {n}" for n in range(1001, 1006)],
    "numbers that equal the page's": [f"Unit {n}" for n in range(1, 6)],
    "bare ticket numbers": [str(n) for n in range(7001, 7006)],
    "dates": [f"{n} March 2024" for n in range(1, 6)],
    "dates in figures": [f"2024-03-0{n}" for n in range(1, 6)],
    "totals": [f"Total {n}" for n in (7, 7, 7, 14, 7)],
    "bare counts": ["0", "0", "0", "2", "0"],
    "data beside the page number": [f"Batch {40 + n} - Page {n} of 5" for n in range(1, 6)],
    "pages counted within each invoice": ["Page 1 of 2", "Page 2 of 2"] * 2,
}


@pytest.mark.parametrize("y", [HEAD, FOOT], ids=["head", "foot"])
@pytest.mark.parametrize("lines", DATA.values(), ids=DATA)
def test_a_margin_that_carries_data_stays_on_every_page(lines, y):
    assert margins_of([text_at(line, y=y) + BODY for line in lines]) == lines


def test_a_result_stays_when_the_other_result_is_in_larger_type():
    lines = results("PPPPFPPP")
    pages = [text_at(line, y=HEAD, size=18 if "FAILED" in line else 11) + BODY for line in lines]
    assert [text.lstrip("# ") for text in margins_of(pages)] == lines


def test_a_number_set_apart_from_its_label_is_no_page_number():
    pages = [text_at("Sample no.", y=HEAD) + text_at(str(n), 200, HEAD) + BODY for n in range(1, 5)]
    assert margins_of(pages) == [f"Sample no. {n}" for n in range(1, 5)]


@pytest.mark.parametrize(
    "template", ["Pump manual", "2024", "Pump manual, page {n}", "Pumpen | Seite {n} von 4", "{n} – Pump manual"]
)
@pytest.mark.parametrize("y", [HEAD, FOOT], ids=["head", "foot"])
def test_what_every_page_repeats_is_given_once(template, y):
    pages = [text_at(template.format(n=n), y=y) + BODY for n in range(1, 5)]
    assert margins_of(pages) == [template.format(n=1), "", "", ""]


def test_facing_pages_share_a_head():
    pages = [
        text_at(left, y=HEAD) + text_at(right, 480, HEAD) + BODY
        for left, right in [("Pumps", "1"), ("2", "Pumps"), ("Pumps", "3"), ("4", "Pumps")]
    ]
    assert margins_of(pages) == ["Pumps 1", "", "", ""]


@pytest.mark.parametrize("template", ["{n}", "- {n} -", "Page {n} of 4", "{n}/4"])
def test_bare_page_numbers_go_though_a_cover_shifts_them(template):
    assert margins_of([BODY, *(BODY + text_at(template.format(n=n), 300, FOOT) for n in range(1, 5))]) == [""] * 5


def test_a_head_is_given_again_after_a_page_that_opens_a_chapter():
    headed, opening = text_at("Pump manual", y=HEAD) + BODY, text_at("Valves", y=200, size=24) + BODY
    assert margins_of([headed, headed, opening, headed, headed]) == ["Pump manual", "", "# Valves", "Pump manual", ""]


def test_the_full_view_is_complete_in_the_commands(site, command, tmp_path):
    (tmp_path / "manual.pdf").write_bytes(MANUAL)
    url = site.page("/manual.pdf", MANUAL, content_type="application/pdf")
    full = webreach.extract(MANUAL, view="full").markdown
    assert (full.count("Pump manual"), full[-3:]) == (4, "\n\n4")
    for line in (["extract", "manual.pdf"], ["fetch", url, "--allow-private", "127.0.0.1"]):
        assert command(*line, "--view", "full").stdout.strip() == full
        assert command(*line).stdout.count("Pump manual") == 1


async def test_the_full_view_is_complete_for_a_model(site):
    url = site.page("/manual.pdf", MANUAL, content_type="application/pdf")
    async with stdio_client() as client:
        assert page_of(await fetch(client, url)).count("Pump manual") == 1
        assert page_of(await fetch(client, url, view="full")).count("Pump manual") == 4


@pytest.fixture
def conversions():
    return []


@pytest.fixture
async def web(conversions):
    class CountingPool(ConversionPool):
        def converting(self, job, timeout_seconds):
            conversions.append(job.view)
            return super().converting(job, timeout_seconds)

    async with Web(Settings(fetch={"allow_private": ["127.0.0.1"]}), pool=CountingPool()) as web:
        yield web


async def test_a_pdf_is_converted_again_only_when_its_full_view_is_asked_for(site, web, conversions):
    url = site.page("/manual.pdf", MANUAL, content_type="application/pdf")
    found = await web.fetch(url, find="keeper")
    assert LINE in found.markdown
    assert not any("Only the main content" in note for note in found.notes)
    assert conversions == ["main"]
    assert (await web.fetch(url, view="full")).markdown.count("Pump manual") == 4
    assert (conversions, len(site.requests)) == (["main", "full"], 1)


async def test_a_format_with_one_view_is_converted_once(site, web, conversions):
    url = site.page("/notes.docx", docx([LINE]), content_type="application/octet-stream")
    assert (await web.fetch(url, view="full")).markdown == LINE
    assert conversions == ["main"]
