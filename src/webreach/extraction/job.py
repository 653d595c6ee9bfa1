"""One conversion, the same in this process and in a worker."""

from collections.abc import Mapping
from typing import NamedTuple

from webreach.extraction.document import Document, TextView
from webreach.extraction.sniff import Kind, decode


class Job(NamedTuple):
    kind: Kind
    content_type: str | None
    url: str | None
    view: TextView
    sheets: Mapping[str, str] | None = None


def load_html_converter() -> None:
    run(Job("html", None, None, "main"), b"<html><p>Tide</p><p>tables</p>")


def run(job: Job, body: bytes) -> Document:
    if job.kind == "pdf":
        from webreach.extraction.pdf.convert import convert_pdf

        return convert_pdf(body, full=job.view == "full")
    if job.kind == "office":
        from webreach.extraction.formats.office import convert_office

        return convert_office(body, job.content_type)
    text = decode(body, job.content_type, job.url, is_html=job.kind == "html")
    if job.kind == "html":
        if job.view == "raw":
            return Document(text)
        from webreach.extraction.html.convert import convert_html

        return convert_html(text, url=job.url, view=job.view, sheets=job.sheets)
    if job.kind == "feed" and job.view != "raw":
        from webreach.extraction.formats.feed import convert_feed

        if feed := convert_feed(text, job.url):
            return feed
    from webreach.extraction.formats.text import convert_text

    return convert_text(text, job.content_type, job.url)
