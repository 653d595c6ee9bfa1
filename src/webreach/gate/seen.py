"""What a session has met on the web: addresses, for `fetch.only_seen_urls`, and tokens that are no secret."""

import re
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256

from webreach.errors import BadUrl
from webreach.policy.destination import Destination, parse_link, parse_url
from webreach.policy.secrets import tokens_spelt_in

MAX_SEEN_URLS = 200_000
MAX_SEEN_TOKENS = 5000

_ABSOLUTE = r"""(?i)https?://(?:[^\s<>"'`()\\]|\\?\([^\s<>()]*\))+"""
_RELATIVE = r"""(?i)(?:\]\(|\bhref=["'])(?!https?:|#)([^\s<>"')]+)"""
_BARE = r"""(?i)(?<![\w./@:-])(?:[\w-]{1,63}\.){1,10}[a-z]{2,}(?::\d+)?(?:/[^\s<>"'`]*)?"""


class SeenTokens:
    """A token that a page shows, as an example or in a link, is not the user's."""

    def __init__(self, digests: Iterable[str] = ()) -> None:
        self.digests = dict.fromkeys(digests)
        """Oldest first."""

    def __contains__(self, token: object) -> bool:
        return _digest(str(token)) in self.digests

    def add_from(self, text: str, *, besides: str = "") -> None:
        """`besides` is what the model wrote, which a result may repeat."""
        if tokens := tokens_spelt_in(text):
            self.digests |= dict.fromkeys(map(_digest, tokens - tokens_spelt_in(besides)))
            self.digests = dict.fromkeys(list(self.digests)[-MAX_SEEN_TOKENS:])


def _digest(token: str) -> str:
    return sha256(token.encode(errors="replace")).hexdigest()[:32]


class SeenUrls:
    def __init__(self) -> None:
        self._hashes: dict[int, None] = {}

    def __contains__(self, to: Destination) -> bool:
        return hash(to) in self._hashes

    def add(self, to: Destination) -> None:
        self._hashes[hash(to)] = None
        if len(self._hashes) > MAX_SEEN_URLS:
            self._hashes = dict.fromkeys(list(self._hashes)[MAX_SEEN_URLS // 2 :])

    def add_from_text(self, text: str, base: Destination | None = None) -> None:
        """Without `base` the text is the user's, who may write an address without its scheme."""
        from html import unescape  # its table of entities is large, and most fetches never come here

        found = set(re.findall(_ABSOLUTE, text))
        found |= set(re.findall(_RELATIVE, text)) if base else {f"https://{bare}" for bare in re.findall(_BARE, text)}
        for written in found:
            # The end of a sentence cannot be told from the end of an address, so both readings count.
            for url in {written, unescape(written), written.rstrip(".,;:!?*_)]"), written.replace("\\", "")}:
                with suppress(BadUrl):
                    self.add(parse_link(url, base) if base else parse_url(url))
