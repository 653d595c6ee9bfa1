"""Settings under [agent] and [compaction]."""

from typing import Literal

from webreach.config.providers import check_model
from webreach.config.section import Section, setting


def _lowers(project: int | None, user: int | None) -> bool:
    return user is None or (project is not None and project <= user)


class AgentSettings(Section):
    """The table [agent]."""

    name = "agent"

    model: str | None = setting(None, check=check_model)
    speed: Literal["standard", "fast"] = "standard"
    reasoning: Literal["off", "low", "medium", "high"] | None = None
    max_output_tokens: int | None = setting(None, minimum=1, tighter=_lowers)
    context_window: int | None = setting(None, minimum=1)
    stall_seconds: float = setting(300, minimum=0.001)
    spend_ceiling: int | None = setting(None, minimum=1, tighter=_lowers)
    """Tokens produced in one turn."""


class CompactionSettings(Section):
    """The table [compaction]."""

    name = "compaction"

    when: Literal["full", "never"] = "full"
