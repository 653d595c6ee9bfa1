"""What a site's robots.txt allows (RFC 9309), for users who turn `fetch.respect_robots` on."""

from webreach.errors import RobotsDisallowed
from webreach.policy.destination import Destination

MAX_ROBOTS_BYTES = 500 * 1024  # RFC 9309, section 2.5


class Robots:
    def __init__(self, to: Destination, status: int, body: bytes) -> None:
        """From the reply for its /robots.txt. A large one takes long enough to need a thread."""
        from protego import Protego

        if status >= 500:
            raise RobotsDisallowed(
                f"The robots.txt of {to.authority} answered HTTP {status}, which counts as a no while "
                "fetch.respect_robots is on. Try again later."
            )
        self._rules = Protego.parse(body[:MAX_ROBOTS_BYTES].decode("utf-8-sig", "replace") if status < 300 else "")

    def require_allowed(self, to: Destination, user_agent: str) -> None:
        if not self._rules.can_fetch(to.url, user_agent.partition("/")[0]):
            raise RobotsDisallowed(
                f"The robots.txt of {to.authority} disallows {to.path}, and fetch.respect_robots is on. "
                "Try another source."
            )
