"""What one approved call carries along its hops."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from webreach.policy.request import Request
from webreach.policy.rules import Decision

# A field whose name says that its value means nothing. Any other id may say what is to be changed.
_FOR_ONE_USE = (
    r"(?i)((?<![a-z0-9])(?:[cx]srf[a-z_-]{0,16}|authenticity_token|(?:wp)?nonce|(?:request|trace|correlation)[_-]?id"
    r"""|random|rand|timestamp)(?:=|"\s*:\s*"?))[\w.:%+/=-]{1,200}"""
)
_NOW_SECONDS = 3600


@dataclass(slots=True)
class PagePost:
    """A POST that a page's script made or tried to make, for the log."""

    url: str
    why: str
    trip: "Trip"
    """Counts what left for this request alone."""
    error: str | None = None


@dataclass(slots=True)
class Trip:
    check: Callable[[Request], None]
    """Raises Refused unless this further request may leave. It never asks."""
    session: str
    """Pages fetched with credentials are cached for this session alone."""
    sent: list[str]
    """Each URL that was requested."""
    judge: Callable[[Request], Decision]
    """What the rules say of a request that a page's script makes. Raises Refused where no answer would help."""
    started_at: float = field(default_factory=time.monotonic)
    bytes_sent: int = 0
    bytes_received: int = 0
    agreed_posts: list[str] = field(default_factory=list)
    """The likeness of each POST of the page's that the user has said yes to. Each yes is used once."""
    page_posts: list[PagePost] = field(default_factory=list)

    def use_yes_for(self, post: Request) -> bool:
        if (wanted := likeness(post)) not in self.agreed_posts:
            return False
        self.agreed_posts.remove(wanted)
        return True


def likeness(post: Request) -> str:
    """The same for a POST that a page makes again, where only the time or a token for one use is new."""
    to, body = post.to, (post.body or b"").decode("latin-1")
    rest = re.sub(_FOR_ONE_USE, r"\1#", f"{to.target[len(to.path) :]} {body}")
    return to.origin + to.path + re.sub(r"(?<![\w.-])(\d{10})(?:\d{3})?(?:\.\d+)?(?![\w-])", _unless_now, rest)


def _unless_now(number: re.Match[str]) -> str:
    return "#" if abs(int(number[1]) - time.time()) < _NOW_SECONDS else number[0]
