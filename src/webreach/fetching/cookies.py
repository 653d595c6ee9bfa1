"""Cookies for the length of one fetch: some sites set one, and redirect to see it come back."""

import httpx2

from webreach.policy.destination import Destination


class Cookies:
    def __init__(self) -> None:
        self._jars: dict[str, httpx2.Cookies] = {}
        self.used = False
        """Whether one has been sent. What came of that may be somebody's own page."""

    def store(self, to: Destination, headers: httpx2.Headers) -> None:
        if "set-cookie" in headers:
            reply = httpx2.Response(302, headers=headers.raw, request=httpx2.Request("GET", to.url))
            reply.headers.encoding = "latin-1"  # a cookie goes back byte for byte
            self._jars.setdefault(to.site, httpx2.Cookies()).extract_cookies(reply)

    def headers_for(self, to: Destination) -> list[tuple[str, str]]:
        """A jar for each site: without the public suffix list, a Domain attribute cannot be trusted."""
        if to.site not in self._jars:
            return []
        request = httpx2.Request("GET", to.url)
        request.headers.encoding = "latin-1"
        self._jars[to.site].set_cookie_header(request)
        headers = [("Cookie", value) for value in request.headers.get_list("cookie")]
        self.used |= bool(headers)
        return headers
