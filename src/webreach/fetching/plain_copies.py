"""A page's source in place of its HTML: where there is one, and when it will not do."""

import re
from dataclasses import replace

from webreach.errors import Unreadable
from webreach.extraction.document import Document
from webreach.extraction.sniff import url_suffix
from webreach.policy.destination import Destination
from webreach.policy.request import Request

_GITHUB_FILE = re.compile(r"(/[^/]+/[^/]+)/blob(/[^/]+/.+)")
_GITLAB_FILE = re.compile(r"((?:/[^/]+){2,})/-/blob(/[^/]+/.+)")  # the "/-/" marks GitLab on any host

_CODE = r"(?ms)^[ \t]*+(```|~~~).*?(?:^[ \t]*+\1|\Z)|`[^`\n]++`"
_UNEXPANDED = r"<[A-Z][\w.]*+(?:\s[^<>]{0,2000})?/>|<([A-Z]\w*+)[^<>]{0,2000}>\s*+</\1>|\{%-? ?include|\{\{[<%]|--8<--"
_NOT_PROSE = r"(?m)\A\s*+---\n(?s:.*?)\n---$|^(?:#+|import|export) .*|<[^<>]*+>|\]\([^()]*+\)|https?://\S+"
_POINTS_AWAY = (
    r"(?i)\b(?:not (?:found|available)|coming soon|todo|placeholder|has moved|loading|redirecting|javascript"
    r"|(?:see|view|visit|read|open)\b.{0,30}\b(?:html|browser|web ?site|online|full (?:page|version|doc\w*)))\b"
)
_MAX_STUB_CHARS = 200


def raw_file_address(to: Destination) -> Destination | None:
    if to.site == "github.com" and (file := _GITHUB_FILE.fullmatch(to.path)):
        return Destination("https", "raw.githubusercontent.com", 443, file[1] + file[2])
    if file := _GITLAB_FILE.fullmatch(to.path):
        return replace(to, target=f"{file[1]}/-/raw{file[2]}")
    return None


def markdown_alternate(page: Document) -> str | None:
    # Some sites declare their one llms.txt as the alternate of every page.
    is_index = page.markdown_url and re.search(r"/llms(-\w+)?\.txt(\?|$)", page.markdown_url)
    return None if is_index else page.markdown_url


def is_markdown_copy(asked: Request, main: Document | Unreadable) -> bool:
    """Whether Markdown came for an address that would give a browser a page."""
    if not isinstance(main, Document) or main.content_type != "text/markdown" or asked.method != "GET":
        return False
    chose_the_type = any(name.lower() == "accept" for name, _ in asked.headers)
    return not chose_the_type and url_suffix(asked.to.url) not in ("md", "markdown", "mdx", "txt")


def has_gaps(markdown: str) -> bool:
    """Whether it names a component or an include where the page shows what that makes."""
    return bool(re.search(_UNEXPANDED, re.sub(_CODE, "", markdown)))


def is_stub(markdown: str) -> bool:
    words = " ".join(re.findall(r"\w+", re.sub(_NOT_PROSE, " ", markdown[:20_000])))
    return not words or (len(words) < _MAX_STUB_CHARS and bool(re.search(_POINTS_AWAY, words)))
