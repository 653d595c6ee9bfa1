"""The commands that change the set-up: /model, /login, /logout and /settings."""

import os
from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING

from webreach.agent.agent import Agent
from webreach.cli.chat.dialogs import Choice, Dialog, Entry, Option, Steps
from webreach.cli.commands.login import NAMES
from webreach.cli.transcript.paint import WARNING
from webreach.config.paths import Paths
from webreach.config.providers import PROVIDERS, parse_model
from webreach.errors import ToolUnavailable, UsageError
from webreach.models.dialects import DIALECTS
from webreach.policy.display import visible_line

if TYPE_CHECKING:
    from webreach.cli.chat.app import Chat

_SEARCH = {
    "auto": "the first service that is set up, else duckduckgo",
    "duckduckgo": "needs no key",
    "brave": "",
    "tavily": "",
    "exa": "",
    "searxng": "your own server",
    "tavily-keyless": "needs no key",
    "hosted": "the search of the model's vendor, with its key",
}
_ADDRESSES = {
    "local": ("providers.local.base_url", "Address of your Chat Completions server", "http://127.0.0.1:8080/v1"),
    "searxng": ("search.searxng_url", "Address of your SearXNG server", "http://127.0.0.1:8888"),
}


def short_path(path: Path) -> str:
    home = os.path.expanduser("~")  # noqa: PTH111  # it does not raise when there is no home
    return visible_line(str("~" / path.relative_to(home) if path.is_relative_to(home) and home != "/" else path))


class Setup:
    def __init__(self, chat: "Chat") -> None:
        self._chat = chat
        self._paths = Paths.of_user()

    def vendors(self) -> list[Option]:
        options = [Option(name, self._key_state(name)) for name in DIALECTS if name != "local"]
        options.append(Option("local", self._agent.settings.base_url("local") or "any Chat Completions server"))
        return sorted(options, key=lambda option: not self._is_ready(option.value))

    def key_holders(self) -> list[Option]:
        return [Option(name, self._key_state(name)) for name in NAMES]

    def stored_keys(self) -> list[Option]:
        return [option for option in self.key_holders() if self._agent.settings.keys.get(option.value)]

    def model(self, spec: str, *, as_default: bool = False) -> Steps:
        as_default |= self._agent.model_name is None
        provider, name = parse_model(spec or (yield Choice("Model provider", self.vendors())))
        if not name:
            current, _, current_name = (self._agent.model_name or "").partition(":")
            usual = current_name if current == provider else "" if provider == "local" else DIALECTS[provider].example
            name = (yield Entry(f"Name of the {provider} model", usual)).removeprefix(f"{provider}:")
        moved = yield from self._make_ready(provider)

        async def switch() -> None:
            if moved:
                await self._reopen()
            await self._agent.set_model(f"{provider}:{name}")
            self._note(f"The model is now {self._agent.model_name}.")
            if as_default:
                self._save("agent.model", f"{provider}:{name}")

        self._chat.start(switch)

    def login(self, argument: str) -> Steps:
        provider, *key = (argument or (yield Choice("Store a key for", self.key_holders()))).split(None, 1)
        provider = _key_holder(provider)
        self._agent.login(provider, key[0] if key else (yield Entry(f"Key for {provider}", secret=True)))
        self._chat.prompts.drop_keys()
        self._note(f"Stored the {provider} key in {short_path(self._paths.keys_file)}.")
        if (used := self._agent.settings.keys.get(provider)) and used.source != str(self._paths.keys_file):
            self._note(f"{used.source} is set, and is used instead while it is.", WARNING)

    def logout(self, provider: str) -> Steps:
        if not provider and not self.stored_keys():
            self._note("No key is stored.")
            return
        provider = _key_holder(provider or (yield Choice("Remove the key of", self.stored_keys())))
        self._note(f"Removed the {provider} key." if self._agent.logout(provider) else f"No {provider} key was stored.")
        if key := self._agent.settings.keys.get(provider):
            self._note(f"{key.source} is still set, and will be used.", WARNING)

    def settings(self, _: str) -> Steps:
        chosen, answers = ", ".join(self._agent.web.search_providers), self._agent.web.sources()["web_search"]
        options = [
            Option(
                "search", chosen if answers == chosen else f"{chosen} ({answers or 'not set up'})", "Search provider"
            ),
            Option("model", self._chat.load_settings().agent.model or "none", "Default model"),
            Option("keys", ", ".join(option.value for option in self.stored_keys()) or "none", "Keys"),
        ]
        match (yield Choice(f"Settings (the others are in {short_path(self._paths.config_file)})", options)):
            case "search":
                yield from self._search()
            case "model":
                yield from self.model("", as_default=True)
            case "keys":
                yield from self.login("")

    def _search(self) -> Steps:
        options = [Option(name, remark or self._key_state(name)) for name, remark in _SEARCH.items()]
        first = next(iter(self._agent.web.search_providers), "")
        name = yield Choice("Search provider", options, list(_SEARCH).index(first) if first in _SEARCH else 0)
        moved = name in PROVIDERS and (yield from self._make_ready(name))

        async def switch() -> None:
            if moved:
                await self._reopen()
            self._agent.web.search_providers = (name,)
            try:
                self._note(f"Searches now go to {self._agent.web.chooser().for_search().sources[0].service.label}.")
            except ToolUnavailable as error:
                self._note(str(error), WARNING)
            else:
                if "web_search" not in self._agent.tools and self._agent.history:
                    self._note("This session began without web_search. /clear starts one that has it.", WARNING)
                elif "web_search" not in self._agent.tools:
                    self._agent.clear()
            self._save("search.providers", [name])

        self._chat.start(switch)

    def _make_ready(self, provider: str) -> Generator[Dialog, str, bool]:
        """Ask for the key or the address that is missing. Return whether an address was saved."""
        if self._is_ready(provider):
            return False
        if provider not in _ADDRESSES:
            yield from self.login(provider)
            return False
        setting, title, usual = _ADDRESSES[provider]
        self._save(setting, (yield Entry(title, usual)))
        return True

    async def _reopen(self) -> None:
        """An agent's settings are fixed, so a new one takes the session over."""
        old = self._agent
        new = Agent(self._chat.load_settings(), model=old.model_name, mode=old.mode)
        await old.aclose()
        self._chat.attach(new)
        if old.session_path and old.session_path.exists():
            new.resume(old.session_id)
        new.model_named_for = old.model_named_for

    def _save(self, name: str, value: str | list[str]) -> None:
        from webreach.cli.chat.config_file import save_setting

        save_setting(self._paths.config_file, name, value)
        self._note(f"Saved {name} in {short_path(self._paths.config_file)}.")
        if os.environ.get(variable := f"WEBREACH_{name.upper().replace('.', '_')}"):
            self._note(f"{variable} is set, and wins at the next start.", WARNING)

    def _is_ready(self, provider: str) -> bool:
        settings = self._agent.settings
        if provider in _ADDRESSES:
            return bool(settings.base_url(provider))
        return not PROVIDERS[provider].key_variables or settings.keys.get(provider) is not None

    def _key_state(self, provider: str) -> str:
        if (key := self._agent.settings.keys.get(provider)) is None:
            return "no key yet"
        return f"key {key.masked} " + ("stored" if key.source == str(self._paths.keys_file) else f"from {key.source}")

    def _note(self, text: str, style: str = "") -> None:
        self._chat.transcript.note(text, style)

    @property
    def _agent(self) -> Agent:
        return self._chat.agent


def _key_holder(name: str) -> str:
    if name.lower() not in NAMES:  # it is not repeated, as it may be a key
        raise UsageError(f"Name one of these providers: {', '.join(NAMES)}.")
    return name.lower()
