"""Which routes may train on what they are sent, and the user's one-time yes for each."""

import logging
import os
from contextlib import suppress
from hashlib import sha256

from webreach.config.private_table import PrivateTable
from webreach.config.routes import Route
from webreach.config.settings import Settings
from webreach.errors import BadSettings

# By the vendors' terms of 2026-10-01.
_BY_PROVIDER = {
    "google": "Google may train on content sent with a key on its unpaid quota.",
    "kimi": "Moonshot may train on content sent to Kimi Code.",
    "moonshot": "Moonshot may train on content sent to its platform.",
    "minimax": "MiniMax may train on content sent to it.",
    "deepseek": "DeepSeek's terms do not rule out training on content sent to it.",
}
_BY_HOST = {
    "open.bigmodel.cn": "Z.ai may train on content sent to its mainland site.",
    "coding.dashscope.aliyuncs.com": "Alibaba may train on content sent under its mainland coding plan.",
    "token-plan.cn-beijing.maas.aliyuncs.com": "Alibaba may train on content sent under its mainland Personal plan.",
}


def training_warning(route: Route) -> str | None:
    """Why this route may train on content, or None if its vendor says that it does not."""
    if route.provider == "meta" and route.model.lower().endswith("-contributor"):
        return "Meta may train on content sent to its contributor models."
    return _BY_PROVIDER.get(route.provider) or _BY_HOST.get(route.to.host)


class Consents:
    """Each yes is tied to a salted hash of the key that it was given for."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        file = settings.paths.consent_file if settings.paths else None
        self._table = PrivateTable(file, "routes", "consent file. Remove it to be asked again.")
        self._unsaved: set[Route] = set()

    def needed(self, route: Route) -> str | None:
        """The warning that the user has yet to accept, if there is one."""
        warning = training_warning(route)
        if warning is None or self._settings.provider(route.provider).training == "allow" or route in self._unsaved:
            return None
        if (seal := self._table.read().get(_name(route))) is None:
            return warning
        if seal == _seal(route, seal.partition(":")[0]):
            return None
        with suppress(BadSettings):  # a yes for another key does not count, whether or not it can be erased
            self._table.update({_name(route): None})
        return warning

    def give(self, route: Route) -> None:
        try:
            self._table.update({_name(route): _seal(route, os.urandom(16).hex())})
        except BadSettings as error:
            self._unsaved.add(route)
            logging.getLogger("webreach").warning("%s The yes holds for this run only.", error)

    def forget(self, provider: str) -> None:
        if names := [name for name in self._table.read() if name.startswith(f"{provider} ")]:
            self._table.update(dict.fromkeys(names))


def _name(route: Route) -> str:
    """The model counts only where the terms depend on it."""
    return f"{route.provider} {route.to.url}" + (f" {route.model}" if route.provider == "meta" else "")


def _seal(route: Route, salt: str) -> str:
    return f"{salt}:{sha256((salt + (route.key.value if route.key else '')).encode()).hexdigest()}"
