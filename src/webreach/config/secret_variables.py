"""Which of the environment's values are somebody's secret, though webreach has no use for them."""

import os
import re
from collections.abc import Iterator, Mapping
from urllib.parse import unquote

from webreach.config.paths import unquoted

_SECRET_NAME = (
    r"(?:TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL)S?(?![A-Z])|(?<!BY)(?<!COM)PASS(?![A-Z])|WEBHOOK"
    r"|(?:API|ACCESS|PRIVATE|SECRET|ENCRYPTION|SIGNING|MASTER|LICENSE)[_-]?KEY|(?<![A-Z])(?:PWD|PW|PAT)(?![A-Z])"
)
# These are as often the name of a column, a cache or a server, so the value must look like a secret too.
_DOUBTFUL_NAME = r"KEYS?(?![A-Z])|(?<![A-Z])(?:O?AUTH|AUTHORIZATION|BEARER|COOKIE|DSN|JWT|SAS|SALT)(?![A-Z])"
# So must it where the name says how a secret is kept or used.
_ABOUT_A_SECRET = (
    r"_(?:FILE|PATH|DIR|STORE|NAME|ID|USER|USERNAME|EMAIL|HOST|SERVER|DOMAIN|URL|URI|ENDPOINT|REDIRECT|ISSUER|AUDIENCE"
    r"|TYPE|METHOD|MODE|PROVIDER|BACKEND|MANAGER|REGION|ALGORITHM|HEADER|PREFIX|ENV|COMMAND|HELPER|SCOPES?|VERSION|TTL"
    r"|EXPIRY|EXPIRATION|LIMIT|BUDGET)\Z"
)
# Pages use these words too, and masking them would garble those pages.
_STAND_IN = (
    r"(?i)postgres(?:ql)?|password|change[_-]?(?:me|it)|localstack|localhost|minioadmin|wordpress|rabbitmq|keycloak"
    r"|lm-?studio|development|undefined|disabled|required|optional|anything|whatever|placeholder|redacted|not[_-]?\w{3,8}"
    r"|(?:dummy|example|no|your)[_-][a-z_-]*|x+|[\d.]{0,9}"
)
_USER_AND_PASSWORD = r"://([^:/@\s]*)(?::(\S+))?@"
_FIELD = r"([\w-]{1,60})=(?:(?:Bearer|Basic)(?: |%20))?([^&;,\s]+)"


def secrets_among(variables: Mapping[str, str]) -> dict[str, str]:
    """The values of secret-looking variables, and the credentials inside any variable."""
    values = {name: unquoted(value) for name, value in variables.items() if name != "PWD"}
    found = {name: value for name, value in values.items() if _looks_secret(name, value)}
    found |= passwords_in(values)
    # A database for development often has one word for its name, its user and its password.
    ordinary = {value for name, value in values.items() if name not in found and not _looks_random(value)}
    return {
        name: value for name, value in found.items() if value not in ordinary and not re.fullmatch(_STAND_IN, value)
    }


def passwords_in(values: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """One in an address, a connection string or a list of headers is a secret by itself."""
    for name, value in values.items():
        if "@" in value and (found := re.search(_USER_AND_PASSWORD, value)):
            if found[2]:
                yield f"the password in {name}", unquote(found[2])
            if _looks_random(found[1]):
                yield f"the token in {name}", unquote(found[1])
        for field, inner in re.findall(_FIELD, value) if "=" in value else ():
            if _looks_secret(field.replace("-", "_"), inner):
                yield f"the {field} in {name}", unquote(inner)


def _looks_secret(name: str, value: str) -> bool:
    name = name.upper()
    is_named = re.search(_SECRET_NAME, name)
    if not (is_named or re.search(_DOUBTFUL_NAME, name)) or re.search("PUBLIC|PUBLISHABLE", name):
        return False
    if os.path.exists(os.path.expanduser(value)):  # noqa: PTH110, PTH111
        return False
    if re.match(r"https?://", value):  # whoever knows a webhook's address can use it; a sign-in's is public
        return "WEBHOOK" in name
    return _looks_random(value) or bool(is_named and not re.search(_ABOUT_A_SECRET, name))


def _looks_random(value: str) -> bool:
    """Words and names seldom change between digits, small letters and capitals more than a few times."""
    changes = re.findall(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])|[a-z](?=[A-Z])", value)
    return len(changes) >= max(4, len(value) // 8) or bool(re.fullmatch(r"[A-Za-z0-9]{24,}", value))
