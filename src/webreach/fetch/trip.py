"""What one approved call carries along its hops."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from webreach.policy.request import Request
from webreach.policy.rules import Decision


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
        if is_agreed := likeness(post) in self.agreed_posts:
            self.agreed_posts.remove(likeness(post))
        return is_agreed


def likeness(post: Request) -> str:
    """The same for a POST that a page makes again, where only a time or a random id in its query or body is new."""
    to, body = post.to, (post.body or b"").decode("latin-1")
    rest = re.sub(r"[A-Za-z0-9-]{10,}", _unless_a_word, f"{to.target[len(to.path) :]} {body}")
    return to.origin + to.path + rest


def _unless_a_word(run: re.Match[str]) -> str:
    return "#" if re.search(r"\d", run[0]) else run[0]
