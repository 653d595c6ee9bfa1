"""Which of a page's own requests the user's rules let through. None of them leads to a question."""

from typing import NamedTuple

from webreach.errors import PermissionNeeded, Refused
from webreach.fetch.trip import Trip
from webreach.policy.request import Request
from webreach.policy.rules import Rule


class Resource(NamedTuple):
    request: Request
    is_own: bool
    """Whether it goes to the site that the page belongs to."""

    def require_permitted(self, trip: Trip) -> bool:
        """Raise Refused, or return whether an allow rule names this request."""
        decision = trip.judge(self.request)
        is_post = self.request.method == "POST"
        if isinstance(decision.because, Rule):
            if decision.effect == "allow":
                return True
            if is_post:
                raise PermissionNeeded(f"A script's POST needs the user's yes because of {decision.reason}.")
            trip.check(self.request)  # under an ask rule, only the yes to this very host carries over
        elif is_post and not self.is_own:
            raise PermissionNeeded("A script's POST to another site needs a web_post rule.")
        return False

    def is_permitted(self, trip: Trip) -> bool:
        try:
            self.require_permitted(trip)
        except Refused:
            return False
        return True
