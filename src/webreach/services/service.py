"""The one interface behind which every outside service sits."""

from collections.abc import Awaitable, Callable
from hashlib import sha256
from typing import NamedTuple

from webreach.config.routes import Route
from webreach.errors import WebError
from webreach.policy.destination import Destination
from webreach.services.call import Link
from webreach.services.query import MAX_QUERY_CHARS, SearchRequest
from webreach.services.reply import Reply
from webreach.services.results import Hits, Retrieved


class Service(NamedTuple):
    name: str
    label: str
    """As a sentence names it."""
    path: str
    """Where a search goes, on the vendor's own host."""
    search: Callable[[Link, SearchRequest], Awaitable[Hits]]
    fetch: Callable[[Link, Destination], Awaitable[Retrieved]] | None = None
    explain: Callable[[Reply], WebError | None] | None = None
    """Names the failures that only this service has. Asked about every reply."""
    key_header: str | None = "Authorization"
    """None for a service that takes no key."""
    default_model: str = ""
    """Set for a service that answers through a model."""
    max_query_chars: int = MAX_QUERY_CHARS
    max_query_words: int = MAX_QUERY_CHARS
    max_url_chars: int | None = None
    filters_dates: bool = False
    has_safe_search: bool = False


class Source:
    """A service, on the route that the user's settings give it now."""

    def __init__(self, service: Service, route: Route, why: str, standby_for: "Source | None" = None) -> None:
        self.service = service
        self.route = route
        self.why = why
        """The setting that chose it."""
        self.standby_for = standby_for
        """Set for a last resort, which is tried only if that source was blocked."""
        self.to = route.endpoint(service.path)
        self.name = f"{service.name}:{route.model}" if route.model else service.name
        key_digest = f"/{sha256(route.key.value.encode()).hexdigest()[:12]}" if route.key else ""
        self.account = f"{service.name}@{route.to.authority}{key_digest}"
        """Tells quotas apart, and holds nothing secret."""
        self.identity = f"{self.account} {self.name}"
        """Tells sources apart, even two models on one key."""
