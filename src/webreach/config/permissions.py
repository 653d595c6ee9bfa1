"""Settings under [permissions] and [log]."""

from functools import partial

from webreach.config.section import Section, setting
from webreach.policy.rules import ModeName, parse_rule


def _always(project: object, user: object) -> bool:
    return True


class PermissionSettings(Section):
    """Each layer's rules join those before it, so no layer can drop a deny rule."""

    name = "permissions"

    mode: ModeName = "ask"
    allow: tuple[str, ...] = setting((), check=partial(parse_rule, effect="allow"), adds_up=True)
    ask: tuple[str, ...] = setting((), check=partial(parse_rule, effect="ask"), tighter=_always, adds_up=True)
    deny: tuple[str, ...] = setting((), check=partial(parse_rule, effect="deny"), tighter=_always, adds_up=True)


class LogSettings(Section):
    """A project cannot set these: a smaller log would hide what it made the agent send."""

    name = "log"

    enabled: bool = True
    max_bytes: int = setting(4 * 1024 * 1024, minimum=4096)
