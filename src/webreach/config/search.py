"""Settings under [search]. docs/search.md explains each."""

import re
from operator import ge, le
from typing import Literal

from webreach.config.providers import SEARCH_SERVICES, VENDORS, check_base_url, check_model
from webreach.config.section import Section, only_to, setting

SERVICE_SECONDS = 30
HOSTED_SECONDS = 120  # a reasoning model may run several searches before it answers
CHOICES = ("auto", *SEARCH_SERVICES, "tavily-keyless", "hosted")


def _check_choice(text: str) -> None:
    if text.lower() not in CHOICES and text.partition(":")[0].lower() not in VENDORS:
        raise ValueError(f"each must be one of {', '.join(CHOICES)}, or a model vendor such as anthropic")


def _check_language(text: str) -> None:
    if not re.fullmatch(r"[A-Za-z]{2,3}(?:[-_][A-Za-z]{2})?", text):
        raise ValueError('must be a language code with an optional country, such as "de" or "pt-BR"')


class SearchSettings(Section):
    """The table [search]."""

    name = "search"

    enabled: bool = setting(True, tighter=only_to(False))
    providers: tuple[str, ...] = setting(("auto",), check=_check_choice)
    searxng_url: str | None = setting(None, check=check_base_url)
    hosted_model: str | None = setting(None, check=check_model)
    x_search: bool = setting(False, tighter=only_to(False))
    language: str | None = setting(None, check=_check_language)
    safe_search: Literal["off", "moderate", "strict"] | None = setting(None, tighter=only_to("strict"))
    min_interval_ms: int = setting(500, tighter=ge)
    timeout_seconds: float | None = setting(
        None, minimum=0.001, tighter=lambda project, user: project <= (user or SERVICE_SECONDS)
    )
    read_seconds: float = setting(8, minimum=0.001, tighter=le)
    cache_seconds: float = setting(300, tighter=le)
