"""Host patterns: the one matcher behind `allowed_domains`, `allow_private` and the web rules."""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

import ada_url

from webreach.policy.destination import DEFAULT_PORTS, Destination, parse_host, without_www

_SHAPE = r"(?P<wildcard>\*\.)?(?P<host>\[[^\]]+\]|[^\s/:@*?#\\\[\]]+)(?::(?P<port>[0-9]{1,5}))?(?P<path>/[^\s?#*\\]*)?"


class HostPattern(NamedTuple):
    """`host` or `*.host`, with an optional `:port` and `/path`; or `*`, which is stored as an empty host."""

    host: str = ""
    wildcard: bool = False
    port: int | None = None
    segments: tuple[str, ...] = ()

    def permits(self, to: Destination) -> bool:
        """Match for an entry that opens something, so doubt counts against the destination."""
        if not self.host:
            return True
        ports = DEFAULT_PORTS.values() if self.port is None else (self.port,)
        if to.port not in ports or not self.covers_host(to.host):
            return False
        return not self.segments or (
            _plain_segments(to.path)[: len(self.segments)] == self.segments and ".." not in _loose_segments(to.path)
        )

    def catches(self, to: Destination) -> bool:
        """Match on every port, and on every way that a server might read the path."""
        if self.port not in (None, to.port) or not self.covers_host(to.host):
            return False
        if not self.segments:
            return True
        wanted, found = _loose_segments("/".join(self.segments)), _loose_segments(to.path)
        return found[: len(wanted)] == wanted or ".." in found

    def covers_host(self, host: str) -> bool:
        if self.wildcard:
            return host.endswith("." + self.host)
        return not self.host or without_www(host) == self.host

    def includes(self, other: "HostPattern") -> bool:
        """Whether this permits everything that `other` does."""
        if not self.host or not other.host:
            return not self.host
        if other.wildcard:
            host_fits = self.wildcard and f".{other.host}".endswith(f".{self.host}")
        else:
            host_fits = self.covers_host(other.host)
        port_fits = self.port == other.port or (self.port is None and other.port in DEFAULT_PORTS.values())
        return host_fits and port_fits and other.segments[: len(self.segments)] == self.segments


@lru_cache(maxsize=4096)
def parse_pattern(text: str) -> HostPattern:
    """Raise ValueError, with a sentence for the user, if the text is not a pattern."""
    if text == "*":
        return HostPattern()
    if "://" in text:
        raise ValueError(f"{text!r} has a scheme; write it as {text.partition('://')[2].rstrip('/')!r}")
    try:
        shape = re.fullmatch(_SHAPE, text.removesuffix("/*"))
        if not shape:
            raise ValueError
        port = int(shape["port"]) if shape["port"] else None
        url = ada_url.URL(f"http://{shape['host']}:{port or ''}{shape['path'] or ''}")
        host, address = parse_host(url)
        if port == 0 or (address and shape["wildcard"]):
            raise ValueError
    except ValueError:
        raise ValueError(
            f"{text!r} is not a host pattern; write example.org, *.example.org, example.org:8443 or example.org/docs"
        ) from None
    if address and re.fullmatch(r"/\d{1,3}", url.pathname):  # as a host and a path, it would silently match nothing
        raise ValueError(f"{text!r} is not a host pattern but a range, which only fetch.allow_private takes")
    wildcard = bool(shape["wildcard"])
    return HostPattern(host if wildcard else without_www(host), wildcard, port, _plain_segments(url.pathname))


def _plain_segments(path: str) -> tuple[str, ...]:
    """The path as every server reads it: only escapes of unreserved characters are undone."""
    plain = re.sub(r"%[0-9a-fA-F]{2}", _undo_if_unreserved, path).rstrip("/")
    return tuple(plain.split("/")[1:])


def _undo_if_unreserved(escape: re.Match[str]) -> str:
    char = chr(int(escape[0][1:], 16))
    return char if char.isascii() and (char.isalnum() or char in "-._~") else escape[0].upper()


def _loose_segments(path: str) -> tuple[str, ...]:
    """The path as the most forgiving server reads it. A `..` left here was hidden from the URL parser."""
    while (decoded := unquote(path)) != path:
        path = decoded
    path = re.sub(r";[^/\\]*|[?#\0]", "/", path.casefold())  # a parameter, or what ends a path once it is decoded
    segments = (part.strip() for part in re.split(r"[/\\]", path))
    return tuple(segment for segment in segments if segment not in ("", "."))
