"""What a user is asked, and what they can answer."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from enum import StrEnum

from webreach.policy.calls import Call


class Answer(StrEnum):
    ONCE = "once"
    SESSION = "session"
    NO = "no"


@dataclass(frozen=True, slots=True)
class Question:
    call: Call
    text: str
    """Everything that would leave, with control characters spelled out."""
    reason: str
    """The rule, mode or setting that led to the question."""
    grant: str | None
    """What `Answer.SESSION` would cover. With None, that answer counts as once."""

    def __str__(self) -> str:
        return self.text

    @property
    def identity(self) -> str:
        """Equal for questions that one answer settles."""
        return self.text


_Said = Answer | str | bool | None
Ask = Callable[[Question], _Said | Awaitable[_Said]]
"""True means once, and None that nobody is there to answer. Anything that is not a yes is a no."""


async def ask_user(question: Question, ask: Ask | None) -> Answer | None:
    """What the reply comes to. None means that nobody is there."""
    reply = ask(question) if ask else None
    if inspect.isawaitable(reply):
        reply = await reply
    if reply is None:
        return None
    if reply is True or reply in (Answer.ONCE, "yes"):
        return Answer.ONCE
    return Answer.SESSION if reply == Answer.SESSION else Answer.NO
