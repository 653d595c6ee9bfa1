"""Who may speak to the gateway: its Host, Origin and token checks."""

import hashlib
import hmac
import os
import re
from dataclasses import dataclass
from ipaddress import ip_address

from webreach.config.paths import from_environment
from webreach.config.tables import GatewaySettings
from webreach.errors import BadSettings
from webreach.policy.secrets import MIN_SECRET_CHARS

_AUTHORITY = re.compile(r"([a-z0-9._-]+|\[[0-9a-f:.]+\])(?::\d{1,5})?")
_TOKEN = re.compile(rf"[\x21-\x7e]{{{MIN_SECRET_CHARS},}}")
_MAKE_ONE = """Make one with: python -c "import secrets; print(secrets.token_urlsafe())"."""


@dataclass(frozen=True, slots=True)
class Bearer:
    client: str | None
    """The one client that holds this token. None for the team's token, or where no token is needed."""


class Access:
    def __init__(self, settings: GatewaySettings, bound_to: str) -> None:
        self._is_local = _is_loopback(bound_to)
        self._hosts = {host.lower().rstrip(".") for host in (*settings.allowed_hosts, bound_to)}
        self.origins = [origin.lower() for origin in settings.allowed_origins]
        self._bearers = _read_tokens(settings)
        # A name in allowed_hosts means that a proxy brings other machines' requests.
        if not self._bearers and (outside := sorted(host for host in self._hosts if not _is_loopback(host))):
            raise BadSettings(
                f"Serving as {outside[0] or 'every address'} needs a bearer token in {settings.token_env}, "
                f"or one for each of gateway.clients. {_MAKE_ONE}"
            )

    def accepts_host(self, header: str) -> bool:
        """A page that rebinds its own name to us still sends that name. It cannot rebind an address."""
        if (host := _host_of(header)) is None:
            return False
        return host in self._hosts or _is_loopback(host) or (not self._is_local and _is_address(host))

    def accepts_origin(self, header: str) -> bool:
        scheme, _, authority = header.lower().partition("://")
        is_local_page = scheme in ("http", "https") and _is_loopback(_host_of(authority) or "")
        return header.lower() in self.origins or (self._is_local and is_local_page)

    def bearer_of(self, authorization: str) -> Bearer | None:
        """Digests have one length and every one is compared, so the time taken says nothing of any token."""
        if not self._bearers:
            return Bearer(None)
        scheme, _, token = authorization.partition(" ")
        offered = _digest(token.strip())
        matches = [bearer for digest, bearer in self._bearers.items() if hmac.compare_digest(digest, offered)]
        return matches[0] if matches and scheme.lower() == "bearer" else None


def _read_tokens(settings: GatewaySettings) -> dict[bytes, Bearer]:
    variables: dict[str | None, str] = dict(settings.clients.items())
    # A variable that is set but empty is a secret that failed to arrive, not a wish to go without.
    if settings.token_env in os.environ or settings.token_env != GatewaySettings().token_env:
        variables[None] = settings.token_env
    bearers: dict[bytes, Bearer] = {}
    for client, variable in variables.items():
        where = f"The variable named in gateway.clients.{client}" if client else variable
        token = from_environment(variable)
        if not _TOKEN.fullmatch(token):
            raise BadSettings(
                f"{where} must hold a token: one word of at least {MIN_SECRET_CHARS} ASCII characters. {_MAKE_ONE}"
            )
        if _digest(token) in bearers:
            raise BadSettings(f"{where} holds a token that another client has too. Give each its own.")
        bearers[_digest(token)] = Bearer(client)
    return bearers


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode()).digest()


def _host_of(authority: str) -> str | None:
    shape = _AUTHORITY.fullmatch(authority.lower())
    return shape[1].rstrip(".") if shape else None


def _is_address(host: str) -> bool:
    try:
        ip_address(host.strip("[]"))
    except ValueError:
        return False
    return True


def _is_loopback(host: str) -> bool:
    return host == "localhost" or (_is_address(host) and ip_address(host.strip("[]")).is_loopback)
