"""Settings under [gateway]. docs/gateway.md explains each."""

import re
from collections.abc import Mapping

from webreach.config.environment import from_environment
from webreach.config.providers import check_variable_name, is_variable_name
from webreach.config.section import Section, setting


def _check_clients(clients: Mapping[str, str]) -> None:
    for name, variable in clients.items():
        if not re.fullmatch(r"[\w.@-]{1,64}", name):
            raise ValueError("a client's name is up to 64 letters, digits and . @ - _")
        if not is_variable_name(variable):
            raise ValueError(f"{name} must name the environment variable that holds its token, not the token")


def _check_host(host: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9._-]+|\[[0-9A-Fa-f:.]+\]", host):
        raise ValueError('each entry is one name, without a scheme or port, such as "mcp.example.org"')


def _check_origin(origin: str) -> None:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9+.-]*://[^\s/*]+", origin):
        raise ValueError('each entry is one origin, without a path, such as "https://app.example.org"')


class GatewaySettings(Section):
    """The table [gateway]."""

    name = "gateway"

    token_env: str = setting("WEBREACH_TOKEN", check=check_variable_name)
    clients: Mapping[str, str] = setting({}, check=_check_clients)
    allowed_hosts: tuple[str, ...] = setting((), check=_check_host)
    allowed_origins: tuple[str, ...] = setting((), check=_check_origin)
    max_calls: int = setting(128, minimum=1)
    max_sessions: int = setting(2000, minimum=1)
    shutdown_seconds: float = setting(8)
    redis_url_env: str = setting("WEBREACH_REDIS_URL", check=check_variable_name)

    @property
    def redis_url(self) -> str:
        return from_environment(self.redis_url_env)

    @property
    def secret_variables(self) -> tuple[str, ...]:
        # Without a password the URL is an ordinary phrase, which a model may well search for.
        has_password = "@" in self.redis_url or "password=" in self.redis_url
        return (self.token_env, *self.clients.values(), *[self.redis_url_env] * has_password)
