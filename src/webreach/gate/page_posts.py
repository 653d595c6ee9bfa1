"""The POSTs of a rendered page: the question about those that it cannot do without, and their lines in the log."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from webreach.errors import PermissionNeeded, UserDeclined
from webreach.gate.call_log import Entry
from webreach.gate.gate import Gate, how_to_allow
from webreach.gate.permit import Trip, likeness
from webreach.gate.questions import Question
from webreach.policy.calls import WebCall
from webreach.policy.destination import Destination
from webreach.policy.request import Request

MAX_REFUSALS_LOGGED = 10


@dataclass(frozen=True, slots=True)
class _PostsQuestion(Question):
    likenesses: tuple[str, ...]

    @property
    def identity(self) -> str:
        return "\n".join(self.likenesses)


async def require_yes(gate: Gate, trip: Trip, page: Destination, posts: Sequence[Request], shown: str) -> None:
    """A yes lets the page make each of them once, when it is loaded again. `shown` is its text without them."""
    calls = [WebCall.of(post) for post in posts]
    needs = f"{gate.secrets().redact(page.url)} shows no content unless its script may POST"
    text = "\n".join(
        [f"{needs}. When it sends these, only a timestamp or a nonce may differ.", *map(gate.describe, calls)]
    )
    likenesses = tuple(map(likeness, posts))
    agreed = await gate.confirm(_PostsQuestion(calls[0], text, "a POST by the page", None, likenesses))
    if agreed is None:
        first = calls[0]
        raise PermissionNeeded(
            f"{needs} to {first.to.site}. That needs the user's yes, and there is nobody to ask. The POST was not "
            f"sent. {how_to_allow(first, gate.decide(first))}",
            quoted=shown,
        )
    if not agreed:
        raise UserDeclined(f"{needs}, and the user declined. The POST was not sent.")
    trip.page_posts[:] = [each for each in trip.page_posts if each.error != PermissionNeeded.code]
    trip.agreed_posts += likenesses
    trip.started_at = time.monotonic()


def log_posts(gate: Gate, trip: Trip, page: Destination) -> None:
    """A line for each address. Refusals are few, or a page could push everything else out of the log."""
    entries: dict[tuple[str, bool], Entry] = {}
    for post in trip.page_posts:
        why = f"a script of {page.url}: {post.why}"
        entry = entries.setdefault((post.url, bool(post.trip.sent)), Entry("web_post", post.url, why=why))
        entry.error = entry.error or post.error
        entry.sent += post.trip.sent
        entry.bytes_sent += post.trip.bytes_sent
        entry.bytes_received += post.trip.bytes_received
    refused = [each for each in entries.values() if not each.sent]
    for entry in (*refused[:MAX_REFUSALS_LOGGED], *(each for each in entries.values() if each.sent)):
        gate.write(entry)
