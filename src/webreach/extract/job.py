"""One conversion, the same in this process and in a worker."""

from typing import NamedTuple

from webreach.extract.document import Document, TextView
from webreach.extract.kinds import Kind


class Job(NamedTuple):
    kind: Kind
    content_type: str | None
    url: str | None
    view: TextView


def load_html_converter() -> None:
    run(Job("html", None, None, "main"), b"<html><p>Tide</p><p>tables</p>")


def run(job: Job, body: bytes) -> Document:
    if job.kind == "pdf":
        from webreach.extract.pdf import convert_pdf

        return convert_pdf(body, full=job.view == "full")
    if job.kind == "office":
        from webreach.extract.office import convert_office

        return convert_office(body, job.content_type)

    from webreach.extract.text import convert_text, decode_html, decode_text

    if job.kind == "html":
        html = decode_html(body, job.content_type, job.url)
        if job.view == "raw":
            return Document(html)
        from webreach.extract.html.page import convert_html

        return convert_html(html, url=job.url, view=job.view)
    text = decode_text(body, job.content_type, job.url)
    if job.kind == "feed" and job.view != "raw":
        from webreach.extract.feed import convert_feed

        if feed := convert_feed(text, job.url):
            return feed
    return convert_text(text, job.content_type, job.url)
