"""Read the public data sets, and split them into folds by domain."""

import gzip
import hashlib
import json
import zlib
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urlsplit

import turbohtml
from subject_labels import read_labels
from w3lib.encoding import html_to_unicode

FOLDS = 5


@dataclass(frozen=True)
class Page:
    name: str
    file: Path
    url: str
    host: str  # groups the folds
    truth: str | None  # the whole main content, where it is known
    wanted: tuple[str, ...]  # passages that must be kept
    unwanted: tuple[str, ...]
    kind: str = ""  # one of PAGE_KINDS

    def body(self) -> bytes:
        return gzip.decompress(self.file.read_bytes())

    def html(self) -> str:
        return html_to_unicode(None, self.body())[1]

    @property
    def domain(self) -> str:
        """The site's name, shared by its subdomains and country versions."""
        labels = self.host.split(".")[:-1]
        if len(labels) > 1 and labels[-1] in {"co", "com", "org", "net", "gov", "ac", "edu"}:
            labels.pop()
        return labels[-1] if labels else "unknown"

    @property
    def fold(self) -> int:
        return zlib.crc32(self.domain.encode()) % FOLDS


def read_pages(wcxb: Path, snippets: Path) -> list[Page]:
    """The pages that the file of labels lists, in its order. Any others in the folders are left alone."""
    found = {page.name: page for page in read_wcxb(wcxb) + read_snippets(snippets)}
    labels = read_labels()
    if missing := [name for name in labels if name not in found]:
        raise SystemExit(f"The folders lack {len(missing)} of the listed pages, such as {missing[0]}.")
    return [replace(found[name], kind=each.kind) for name, each in labels.items()]


def snippets_name(url: str) -> str:
    return f"snippets/{hashlib.sha256(url.encode()).hexdigest()[:10]}"


def read_wcxb(folder: Path) -> list[Page]:
    pages = []
    for file in sorted((folder / "ground-truth").glob("*.json")):
        record = json.loads(file.read_text(encoding="utf-8"))
        html_file = folder / "html" / f"{file.stem}.html.gz"
        pages.append(
            Page(
                name=f"wcxb/{file.stem}",
                file=html_file,
                url=record.get("url") or "https://unknown.test/",
                host=urlsplit(record.get("url") or "").hostname or _declared_host(html_file),
                truth=record["ground_truth"].get("main_content") or "",
                wanted=(),
                unwanted=(),
            )
        )
    return pages


def _declared_host(file: Path) -> str:
    """Some records have no URL, but their pages name one."""
    document = turbohtml.parse(gzip.decompress(file.read_bytes()).decode(errors="replace"))
    tags = document.select("link[rel=canonical][href^=http],meta[property='og:url'][content^=http]")
    return (urlsplit(tags[0].attr("href") or tags[0].attr("content")).hostname or "") if tags else ""


def read_snippets(folder: Path) -> list[Page]:
    index = json.loads((folder / "index.json").read_text(encoding="utf-8"))
    return [
        Page(
            snippets_name(item["url"]),
            folder / "html" / name,
            item["url"],
            urlsplit(item["url"]).hostname or "",
            None,
            (*item["with"],),
            (*item["without"],),
        )
        for name, item in index.items()
    ]
