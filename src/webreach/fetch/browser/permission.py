"""Which of a page's own requests the user's rules let through."""

from typing import NamedTuple

from webreach.errors import PermissionNeeded, Refused
from webreach.fetch.trip import Trip
from webreach.policy.request import Request
from webreach.policy.rules import Decision, Rule


class Resource(NamedTuple):
    request: Request
    is_own: bool
    """Whether it goes to the site that the page belongs to."""

    def require_permitted(self, trip: Trip) -> Decision:
        """Raise Refused, or return what lets it through."""
        decision = trip.judge(self.request)
        has_rule = isinstance(decision.because, Rule)
        if self.request.method == "POST":
            # It is decided like the caller's own. But whoever names one site has not chosen those that it reports to.
            if decision.effect == "ask" or not (has_rule or self.is_own):
                raise PermissionNeeded("A script's POST needs the user's yes, or a web_post rule.")
        elif has_rule and decision.effect == "ask":
            trip.check(self.request)  # under an ask rule, only the yes to this very host carries over
        return decision

    def needs_yes(self, trip: Trip) -> bool:
        """Only a POST is ever asked about."""
        try:
            self.require_permitted(trip)
        except Refused as error:
            return isinstance(error, PermissionNeeded) and self.request.method == "POST"
        return False

    def is_permitted(self, trip: Trip) -> bool:
        try:
            self.require_permitted(trip)
        except Refused:
            return False
        return True
