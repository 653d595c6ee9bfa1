"""Keys: from the environment, then from the private file that `webreach login` writes."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from webreach.config.fetch import VARIABLE, header_origin
from webreach.config.private_table import PrivateTable
from webreach.config.providers import PROVIDERS, ProviderSettings
from webreach.errors import BadSettings, UsageError
from webreach.policy.request import HEADER_VALUE
from webreach.policy.secrets import Secrets


class Key(NamedTuple):
    value: str
    source: str
    """The variable or file that it came from."""

    def __repr__(self) -> str:
        return f"Key(source={self.source!r})"

    @property
    def masked(self) -> str:
        return f"…{self.value[-4:]}" if len(self.value) >= 24 else "…"


class Keys:
    """Looks at its sources on each use, so that a login or logout holds at once."""

    def __init__(
        self,
        file: Path | None,
        providers: Mapping[str, ProviderSettings],
        site_headers: Mapping[str, Mapping[str, str]],
        other_variables: Iterable[str] = (),
    ) -> None:
        self._file = file
        self._table = PrivateTable(file, "keys", "keys file. Move it away, and log in again.") if file else None
        self._key_variables = {name: provider.key_variables for name, provider in PROVIDERS.items()}
        self._key_variables |= {name: (each.api_key_env,) for name, each in providers.items() if each.api_key_env}
        self._site_headers = {header_origin(host): headers for host, headers in site_headers.items()}
        templates = (template for headers in site_headers.values() for template in headers.values())
        self.variables = frozenset(
            {variable for provider in PROVIDERS.values() for variable in provider.key_variables}
            | {variable for variables in self._key_variables.values() for variable in variables}
            | {variable for template in templates for variable in VARIABLE.findall(template)}
            | set(other_variables)
        )
        """Every environment variable that may hold one of our secrets."""
        self._secrets: tuple[dict[str, str], Secrets] = ({}, Secrets({}))

    def get(self, provider: str) -> Key | None:
        for variable in self._key_variables[provider]:
            if value := _from_environment(variable):
                return Key(value, variable)
        value = self._stored().get(provider, "")
        return Key(value, str(self._file)) if value else None

    def store(self, provider: str, value: str) -> None:
        value = value.strip()
        if not value or not HEADER_VALUE.fullmatch(value) or " " in value:
            raise UsageError("A key is one word of printable ASCII. Nothing was stored.")
        self._save(self._stored() | {provider: value})

    def remove(self, provider: str) -> bool:
        stored = self._stored()
        if stored.pop(provider, None) is None:
            return False
        self._save(stored)
        return True

    def headers_for(self, origin: str) -> list[tuple[str, str]]:
        """What the user's settings attach to requests for exactly this origin."""

        def fill(name: str) -> str:
            if not (value := _from_environment(name)):
                raise BadSettings(f"fetch.headers needs the variable {name} for {origin}, and it is not set.")
            return value

        templates = self._site_headers.get(origin, {})
        return [(name, VARIABLE.sub(lambda found: fill(found[1]), text)) for name, text in templates.items()]

    def secrets(self) -> Secrets:
        values = {f"the stored {provider} key": value for provider, value in self._stored().items()}
        values |= {name: value for name in self.variables if (value := os.environ.get(name, "").strip())}
        if values != self._secrets[0]:
            self._secrets = (values, Secrets(values))
        return self._secrets[1]

    def _stored(self) -> dict[str, str]:
        return self._table.read() if self._table else {}

    def _save(self, keys: dict[str, str]) -> None:
        if self._table is None:
            raise UsageError("These settings have no keys file. Use Settings.load().")
        self._table.write(keys)


def _from_environment(variable: str) -> str:
    value = os.environ.get(variable, "").strip()
    if not HEADER_VALUE.fullmatch(value):
        raise BadSettings(f"{variable} holds a line break or a character outside printable ASCII. Set it again.")
    return value
