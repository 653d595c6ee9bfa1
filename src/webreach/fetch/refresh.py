"""An immediate refresh, in a meta element or a header, is a redirect by other means."""

import re

import httpx2

from webreach.errors import BadUrl
from webreach.extract.document import Document
from webreach.fetch.download import Download, Route, redirected
from webreach.policy.request import Request

_HEADER = re.compile(r"""\s*[01](?:\.\d*)?\s*[;,]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.IGNORECASE)


def after_refresh(download: Download, page: Document, route: Route) -> Request | None:
    """The request that the page refreshes to, if a reader would end up elsewhere."""
    in_header = _HEADER.match(download.headers.get("refresh", ""))
    if not (target := in_header[1] if in_header else page.refresh_url):
        return None
    try:
        request = redirected(route.hops[-1], target)
    except BadUrl:  # a link into an app, for one: a browser keeps showing the page
        return None
    cookies = route.cookies.headers_for(request.to)
    route.cookies.store(download.to, httpx2.Headers(download.headers))
    # Reloading the same address brings something new only with a new cookie.
    is_reload = request.to.url.removesuffix("?") == download.to.url.removesuffix("?")
    return None if is_reload and cookies == route.cookies.headers_for(request.to) else request
