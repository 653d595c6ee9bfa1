"""What an error's body says, in any vendor's envelope. Search services and chat models both go by this."""

import re

from webreach.policy.visible import visible_line

MAX_ERROR_BYTES = 64 * 1024
MAX_QUOTED_CHARS = 300

# Several vendors report these under a status that means something else.
_SPENT = (
    r"insufficient_quota|quota_(?:limited|exceeded)|exceeded_current_quota|usage_limit|billing_|credit balance"
    r"|spend_limit|available credits"
)
_WRONG_KEY = r"api.key.(?:not.valid|invalid|expired)|(?:incorrect|invalid).api.key|token_invalid"
_TELLING_FIELDS = ("type", "code", "status", "tag", "reason", "error", "errors", "message", "msg", "detail")


def is_quota_spent(status: int, said: str) -> bool:
    return status == 402 or (status < 500 and bool(re.search(_SPENT, said, re.IGNORECASE)))


def is_wrong_key(status: int, said: str) -> bool:
    return status == 401 or (status < 500 and bool(re.search(_WRONG_KEY, said, re.IGNORECASE)))


def complaint_in(value: object) -> str:
    """The codes and sentences of a decoded error, as one bounded line."""
    return visible_line(" ".join(": ".join(dict.fromkeys(_texts(value, depth=4))).split()), MAX_QUOTED_CHARS)


def _texts(value: object, depth: int) -> list[str]:
    if isinstance(value, list) and depth:
        return [text for each in value[:3] for text in _texts(each, depth - 1)]
    if isinstance(value, dict) and depth:
        return [text for name in _TELLING_FIELDS for text in _texts(value.get(name), depth - 1)]
    return [value] if isinstance(value, str) and value not in ("", "error", "ErrorResponse") else []
