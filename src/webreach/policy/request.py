"""A request as it will be sent, and what a caller may put in one."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from webreach.errors import RequestRefused, UsageError
from webreach.policy.destination import Destination
from webreach.policy.display import visible_line

MAX_BODY_BYTES = 256 * 1024
MAX_HEADER_BYTES = 8 * 1024

HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")  # RFC 9110, section 5.6.2
HEADER_VALUE = re.compile(r"[\t\x20-\x7e]*")

_CREDENTIALS = ("authorization", "cookie", "cookie2")
_TRANSPORT = (
    r"host|connection|keep-alive|content-length|content-encoding|transfer-encoding|te|trailer|upgrade|expect"
    r"|accept-encoding|http2-settings|proxy|proxy-.*|via|forwarded|x-forwarded-.*|x-real-ip"
    # Some servers let these turn a GET into a write, or send it to a path that no rule has seen.
    r"|x-(http-)?method(-override)?|x-(original|rewrite)-url"
)


@dataclass(frozen=True, slots=True)
class Request:
    to: Destination
    method: Literal["GET", "POST"] = "GET"
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    body: bytes | None = field(default=None, repr=False)
    hash_route: str = field(init=False)
    """Never sent. Destinations are equal whatever their fragments, but each route asks for a page of its own."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "hash_route", self.to.hash_route)


def is_transport_header(name: str) -> bool:
    # CGI and its heirs read an underscore as a hyphen.
    return bool(re.fullmatch(_TRANSPORT, name.lower().replace("_", "-")))


def build_request(
    to: Destination, method: str | None, headers: Mapping[str, str] | None, body: str | bytes | None
) -> Request:
    """Check what a caller asked for. A body implies POST."""
    verb = str(method or ("GET" if body is None else "POST")).upper()
    if verb not in ("GET", "POST"):
        raise UsageError(f"method must be GET or POST, not '{visible_line(verb, 20)}'.")
    if verb == "GET" and body:
        raise UsageError("A GET cannot carry a body. Leave out method, or leave out body.")
    if not isinstance(headers, Mapping | None):
        raise UsageError("headers must be a mapping, such as {'Accept': 'application/json'}.")
    checked = _check_headers(headers or {})
    if verb == "GET":
        return Request(to, "GET", checked)
    if not isinstance(body, str | bytes | None):
        raise UsageError("body must be text or bytes. Serialise JSON first.")
    data = body.encode(errors="replace") if isinstance(body, str) else body or b""
    if len(data) > MAX_BODY_BYTES:
        raise RequestRefused(f"The body is {len(data):,} bytes, and the limit is {MAX_BODY_BYTES:,}. Send less.")
    if data and not any(name.lower() == "content-type" for name, _ in checked):
        is_json = data.lstrip().startswith((b"{", b"["))
        checked += (("Content-Type", "application/json" if is_json else "application/x-www-form-urlencoded"),)
    return Request(to, "POST", checked, data)


def parse_header_line(line: str) -> tuple[str, str]:
    name, colon, value = line.partition(":")
    if not colon:
        raise UsageError("Write each header as 'Name: value'.")
    return name.strip(" "), value.strip(" ")


def _check_headers(headers: Mapping[str, str]) -> tuple[tuple[str, str], ...]:
    for name, value in headers.items():
        if not isinstance(name, str) or not isinstance(value, str):
            raise UsageError("Header names and values must be text.")
        if not HEADER_NAME.fullmatch(name):
            raise RequestRefused("A header's name has a space, a line break or another character that is not allowed.")
        if not HEADER_VALUE.fullmatch(value):
            raise RequestRefused(f"The {name} header has a line break or a character outside printable ASCII.")
        if name.lower() in _CREDENTIALS:
            raise RequestRefused(
                f"A call cannot set {name}. The user can attach credentials to one host under [fetch.headers]."
            )
        if is_transport_header(name):
            raise RequestRefused(f"A call cannot set {name}, which belongs to the transport. Leave it out.")
    if sum(len(name) + len(value) for name, value in headers.items()) > MAX_HEADER_BYTES:
        raise RequestRefused(f"The headers are longer than {MAX_HEADER_BYTES:,} bytes together. Send fewer.")
    return tuple((name, value.strip()) for name, value in headers.items())
