"""Several fetches that are decided together: one question for each host, which names all of its pages."""

from collections.abc import Iterable
from dataclasses import replace

from webreach.gate.gate import Gate
from webreach.gate.questions import Answer, Question, ask_user
from webreach.policy.calls import WebCall
from webreach.policy.destination import Destination


class Batch:
    def __init__(self, gate: Gate, pages: Iterable[Destination]) -> None:
        self._gate = gate
        self._to_ask: dict[str, list[Destination]] = {}
        self._answers: dict[str, Answer | None] = {}
        for to in pages:
            if gate.decide(call := WebCall("web_fetch", to)).effect == "ask":
                self._to_ask.setdefault(call.rule, []).append(to)

    def rank(self, to: Destination) -> int:
        """Admitted in this order, no page waits for a question that is not about it."""
        return next((rank for rank, pages in enumerate(self._to_ask.values()) if to in pages), -1)

    async def ask(self, question: Question) -> Answer | None:
        """To pass to `Gate.admit`."""
        if None in self._answers.values():
            return None
        key = question.grant or question.identity  # a yes to a host is none to a secret in one of its addresses
        if key not in self._answers:
            self._answers[key] = await ask_user(self._with_other_pages(question), self._gate.ask)
        return self._answers[key]

    def _with_other_pages(self, question: Question) -> Question:
        call = question.call
        assert isinstance(call, WebCall)
        others = [f"And {to.url}" for to in self._to_ask.get(question.grant or "", ()) if to != call.to]
        call = replace(call, details=(*others, *call.details))
        return replace(question, call=call, text=self._gate.describe(call)) if others else question
