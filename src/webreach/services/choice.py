"""Which sources answer each tool, from the settings, the keys at hand and the session's model. Sends nothing."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from webreach.config.providers import PROVIDERS, SEARCH_SERVICES, parse_model
from webreach.config.routes import Route, how_to_add_key, route_to
from webreach.config.settings import Settings
from webreach.errors import ToolUnavailable
from webreach.services.anthropic import ANTHROPIC
from webreach.services.brave import BRAVE
from webreach.services.duckduckgo import DUCKDUCKGO, INSTANT, INSTANT_BASE_URL
from webreach.services.exa import EXA
from webreach.services.google import GOOGLE
from webreach.services.kimi import KIMI
from webreach.services.meta import META
from webreach.services.openai import OPENAI
from webreach.services.searxng import SEARXNG
from webreach.services.service import Source
from webreach.services.tavily import KEYLESS, TAVILY
from webreach.services.xai import XAI

_PLAIN = {each.name: each for each in (SEARXNG, BRAVE, TAVILY, KEYLESS, EXA, DUCKDUCKGO)}
_HOSTED = {each.name: each for each in (ANTHROPIC, OPENAI, GOOGLE, XAI, META, KIMI)}


class Choice(NamedTuple):
    sources: tuple[Source, ...]
    """In the order to try them. There is at least one."""
    skipped: tuple[str, ...]
    """Why each other entry of the list cannot answer."""


class Chooser:
    def __init__(self, settings: Settings, session_model: str | None, providers: Sequence[str]) -> None:
        self._settings = settings
        self._session_model = session_model
        self._providers = providers
        self._models = [each for each in (session_model, settings.search.hosted_model, settings.agent.model) if each]
        """Hosted tools follow the first of these."""

    def for_search(self) -> Choice:
        if not self._settings.search.enabled:
            raise ToolUnavailable("Searching is turned off by search.enabled. Nothing was sent.")
        sources: dict[str, Source] = {}
        skipped = []
        for entry in self._providers:
            try:
                for source in self._searchers(entry):
                    sources.setdefault(source.name, source)
            except ToolUnavailable as error:
                skipped.append(error.message)
        if not sources:
            raise ToolUnavailable(" ".join([*(skipped or ["search.providers is empty."]), "Nothing was sent."]))
        return Choice(tuple(sorted(sources.values(), key=lambda each: each.standby_for is not None)), tuple(skipped))

    def for_hosted_fetch(self) -> Source:
        listed = (each for each in self._providers if each.partition(":")[0].lower() in _HOSTED)
        try:
            return self._hosted(self._model or next(listed, None), "fetch", "fetch.source is hosted")
        except ToolUnavailable as error:
            advice = 'Nothing was sent. With fetch.source = "local", webreach fetches pages itself.'
            raise ToolUnavailable(f"{error.message} {advice}") from None

    @property
    def _model(self) -> str | None:
        return self._models[0] if self._models else None

    def _searchers(self, entry: str) -> list[Source]:
        name, why = entry.lower(), "named in search.providers"
        if name == "auto":
            name = next(filter(self._is_set_up, SEARCH_SERVICES))
            why = "auto: " + ("nothing else is set up" if name == "duckduckgo" else "the first that is set up")
        if name not in _PLAIN:
            return [self._hosted(self._model if name == "hosted" else entry, "search", why)]
        if name == KEYLESS.name:
            return [Source(KEYLESS, Route("tavily", self._settings.base_url("tavily") or ""), why)]
        if not self._is_set_up(name):
            advice = "set search.searxng_url" if name == "searxng" else how_to_add_key(self._settings, name)
            raise ToolUnavailable(f"{_PLAIN[name].label} is not set up. The user can {advice}.")
        route = route_to(self._settings, name)
        if name != "duckduckgo":
            return [Source(_PLAIN[name], route, why)]
        moved = route.base_url != PROVIDERS[name].base_url
        instant = replace(route, base_url=route.base_url.removesuffix("/html") if moved else INSTANT_BASE_URL)
        results = Source(DUCKDUCKGO, route, why)
        return [results, Source(INSTANT, instant, "if the results are blocked", results)]

    def _is_set_up(self, name: str) -> bool:
        if name == "searxng":
            return bool(self._settings.search.searxng_url or self._settings.base_url(name))
        return name == "duckduckgo" or self._settings.keys.get(name) is not None

    def _hosted(self, model: str | None, tool: str, why: str) -> Source:
        if model is None:
            raise ToolUnavailable(
                f"Hosted {tool} needs a model. The user can set search.hosted_model to PROVIDER:NAME."
            )
        provider, name = parse_model(model)
        service = _HOSTED.get(provider)
        # Kimi Code is Moonshot's too, but the open platform has neither tool.
        if provider == "moonshot" and "//api.moonshot." not in (self._settings.base_url(provider) or "").lower():
            service = KIMI
        if service is None or (tool == "fetch" and service.fetch is None):
            raise ToolUnavailable(f"The provider {provider} has no hosted {tool}.")
        if provider == "google" and self._session_model and parse_model(self._session_model)[0] != provider:
            raise ToolUnavailable("Google's results may be given only to a Google model.")
        named_elsewhere = (each for vendor, each in map(parse_model, self._models) if vendor == provider and each)
        name = name or next(named_elsewhere, service.default_model)
        route = route_to(self._settings, provider, name if service.default_model else "")
        if route.key is None:
            raise ToolUnavailable(
                f"{service.label} has no key. The user can {how_to_add_key(self._settings, provider)}."
            )
        return Source(service, route, why)
