"""Settings under [fetch]. docs/settings.md explains each."""

import re
from collections.abc import Mapping
from operator import le
from typing import Literal

from webreach.config.section import Section, only_to, setting
from webreach.errors import BadUrl
from webreach.policy.destination import parse_url
from webreach.policy.patterns import parse_pattern
from webreach.policy.reach import parse_opening
from webreach.policy.request import HEADER_NAME, HEADER_VALUE, is_transport_header
from webreach.version import __version__

MIB = 1024 * 1024
VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)\}")


def header_origin(host: str) -> str:
    """The one origin that a table under [fetch.headers] stands for."""
    try:
        to = parse_url(f"https://{host.removeprefix('https://')}")
    except BadUrl:
        to = None
    if to is None or to.target != "/":
        raise ValueError(f'{host!r} must be one https host, such as "docs.example.org" or "docs.example.org:8443"')
    return to.origin


def _check_header_value(value: str) -> None:
    if not value or not HEADER_VALUE.fullmatch(value):
        raise ValueError("must be one line of printable ASCII")


def _check_site_headers(sites: Mapping[str, Mapping[str, str]]) -> None:
    for host, headers in sites.items():
        header_origin(host)
        for name, template in headers.items():
            if not HEADER_NAME.fullmatch(name) or is_transport_header(name):
                raise ValueError(f"{name!r} is not a header that can be set for {host}")
            _check_header_value(template)
            if not VARIABLE.search(template):
                raise ValueError(f'{name} for {host} must come from a variable, such as "Bearer ${{DOCS_TOKEN}}"')


def _narrows(project: tuple[str, ...], user: tuple[str, ...] | None) -> bool:
    return user is None or all(any(parse_pattern(u).includes(parse_pattern(p)) for u in user) for p in project)


class FetchSettings(Section):
    """The table [fetch]."""

    name = "fetch"

    enabled: bool = setting(True, tighter=only_to(False))
    allowed_domains: tuple[str, ...] | None = setting(None, check=parse_pattern, tighter=_narrows)
    allow_private: tuple[str, ...] = setting((), check=parse_opening)
    allow_post: bool = setting(True, tighter=only_to(False))
    only_seen_urls: bool = setting(False, tighter=only_to(True))
    respect_robots: bool = setting(False, tighter=only_to(True))
    timeout_seconds: float = setting(30, minimum=0.001, tighter=le)
    max_bytes: int = setting(10 * MIB, minimum=1, tighter=le)
    max_document_bytes: int = setting(50 * MIB, minimum=1, tighter=le)
    max_chars: int = setting(20_000, minimum=1, tighter=le)
    max_per_host: int = setting(6, minimum=1, tighter=le)
    cache_bytes: int = setting(128 * MIB, tighter=le)
    cache_seconds: float = setting(900, tighter=le)
    pdf_enabled: bool = setting(True, tighter=only_to(False))
    user_agent: str = setting(f"webreach/{__version__} (fetching for a user's AI agent)", check=_check_header_value)
    accept_language: str = setting("en, *;q=0.5", check=_check_header_value)
    headers: Mapping[str, Mapping[str, str]] = setting({}, check=_check_site_headers)
    render: Literal["auto", "always", "never"] = setting("auto", tighter=only_to("never"))
    browser_path: str | None = None
    source: Literal["local", "hosted"] = "local"
