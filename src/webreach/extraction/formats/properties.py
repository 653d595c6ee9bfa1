"""The title, author and date that a PDF, an Office file or a feed states."""

import datetime
import re

from webreach.extraction.markdown import squeeze

_YEAR_FIRST = re.compile(r"(?:D:)?(\d{4})[-/]?(\d\d)[-/]?(\d\d)")
# What programs fill in when the author did not.
_PLACEHOLDER = re.compile(
    r"\(?(?:untitled|unknown|anonymous|unspecified|user|admin(?:istrator)?|powerpoint presentation"
    r"|(?:slide|document) ?\d)\)?|microsoft \w+ - .*|.*\.(?:docx?|dvi|tex|pdf|indd|qxd|rtf|odt|pptx?|xlsx?)",
    re.IGNORECASE,
)


def meaningful(value: str | None) -> str | None:
    value = squeeze(value or "")[:500]
    return value if value and not _PLACEHOLDER.fullmatch(value) else None


def iso_date(stamp: str | None) -> str | None:
    """The day of an ISO 8601, PDF or RFC 822 time stamp, in its own time zone."""
    stamp = (stamp or "").strip()[:100]
    try:
        if match := _YEAR_FIRST.match(stamp):
            return datetime.date(*map(int, match.groups())).isoformat()
        from email.utils import parsedate  # takes 7 ms to load, and only feeds write dates so

        parts = parsedate(stamp if ":" in stamp else f"{stamp} 00:00") if stamp else None
        return datetime.date(*parts[:3]).isoformat() if parts else None
    except (ValueError, OverflowError):
        return None
