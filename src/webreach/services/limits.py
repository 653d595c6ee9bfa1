"""How long a reply's headers ask us to wait."""

from collections.abc import Iterator, Mapping

from webreach.net.retry_after import retry_after_seconds, seconds_until

MAX_HOLD_SECONDS = 3600


def wait_seconds(status: int, headers: Mapping[str, str]) -> float:
    if status >= 400 and (seconds := retry_after_seconds(headers)) is not None:
        return min(seconds, MAX_HOLD_SECONDS)
    # A longer window is a quota, which the user may top up at any moment. The service itself says when it is spent.
    return max((reset for reset in spent_windows(headers) if reset <= MAX_HOLD_SECONDS), default=0)


def spent_windows(headers: Mapping[str, str]) -> Iterator[float]:
    """Seconds until each used-up window opens again."""
    # Such as x-ratelimit-remaining, x-ratelimit-remaining-tokens or anthropic-ratelimit-requests-remaining.
    for name in [name for name in headers if "ratelimit" in name and "remaining" in name]:
        limits, left, resets = (
            headers.get(name.replace("remaining", word), "").split(",") for word in ("limit", "remaining", "reset")
        )
        for window, (remaining, reset) in enumerate(zip(left, resets, strict=False)):
            # Brave writes "no monthly limit" as a limit of 0, with 0 remaining.
            unlimited = window < len(limits) and limits[window].strip() == "0"
            if remaining.strip() == "0" and not unlimited and (seconds := seconds_until(reset)) is not None:
                yield seconds
