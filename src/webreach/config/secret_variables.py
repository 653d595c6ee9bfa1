"""Which of the environment's values are somebody's secret, though webreach has no use for them."""

import os
import re
from collections.abc import Iterator, Mapping
from urllib.parse import unquote

from webreach.config.environment import unquoted

_SECRET_NAME = (
    r"(?:TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|(?:API|ACCESS|PRIVATE)KEY|WEBHOOK)S?(?![A-Z])"
    r"|(?<![A-Z])(?:KEYS?|PASS|PWD|PW|PAT|AUTH|AUTHORIZATION|BEARER|COOKIE|DSN|JWT|SAS|CONNECTION_STRING)(?![A-Z])"
)
# Such a variable says where a secret is kept or how it is used, or holds the half that is meant to be shown.
_ABOUT_A_SECRET = (
    r"PUBLIC|PUBLISHABLE|_(?:FILE|PATH|DIR|NAME|USER|USERNAME|EMAIL|HOST|DOMAIN|SOCK|TYPE|METHOD|MODE|PROVIDER|BACKEND"
    r"|REGION|ALGORITHM|HEADER_NAME|PREFIX|ENV|COMMAND|HELPER|SCOPES?|VERSION|TTL|EXPIRY|EXPIRATION|LIMIT|BUDGET)\Z"
)
# A development password such as "postgres" is also a word that pages use, and masking it would garble them.
_ORDINARY = r"[A-Za-z][a-z]{0,12}|[\d.]{0,9}"
_PASSWORD_INSIDE = r"(?i)://[^:/@]*:(.+)@|[?&;\s](?:password|pwd|accountkey)=([^&;\s]+)"


def secrets_among(variables: Mapping[str, str]) -> dict[str, str]:
    """The values of secret-looking variables, and the passwords inside any variable's address."""
    values = {name: unquoted(value) for name, value in variables.items()}
    found = {name: value for name, value in values.items() if _looks_secret(name.upper(), value)}
    found |= passwords_in(values)
    return {name: value for name, value in found.items() if not re.fullmatch(_ORDINARY, value)}


def passwords_in(values: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """The password in an address or a connection string, such as Redis's, is a secret by itself."""
    for name, value in values.items():
        if ("@" in value or "=" in value) and (found := re.search(_PASSWORD_INSIDE, value)):
            yield f"the password in {name}", unquote(found[1] or found[2])


def _looks_secret(name: str, value: str) -> bool:
    if not re.search(_SECRET_NAME, name) or re.search(_ABOUT_A_SECRET, name) or name == "PWD":
        return False
    if re.match(r"https?://", value):  # whoever knows a webhook's address can use it; a sign-in's is public
        return "WEBHOOK" in name or "DSN" in name
    return not os.path.exists(os.path.expanduser(value))  # noqa: PTH110, PTH111  # these never raise
