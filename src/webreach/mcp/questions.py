"""Permission questions over MCP, as elicitation in either era of the protocol."""

import asyncio
import hashlib
import json
from contextlib import suppress
from contextvars import ContextVar
from typing import Any

import mcp.types as types
from mcp.server import ServerRequestContext
from mcp.shared.exceptions import MCPError
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from webreach.errors import AnswerPending
from webreach.gate.questions import Answer, Question

# An open question holds a place among the calls in flight, and keeps its session's other questions waiting.
MAX_WAIT_SECONDS = 600
# After this many the official client gives up the whole call, and with it every page that the user said yes to.
MAX_ROUNDS = 10


class InputNeeded(AnswerPending):
    """Ends a call that has sent nothing for its question yet. The client answers, and calls again."""

    def __init__(self, result: types.InputRequiredResult) -> None:
        self.result = result


class Asker:
    """Asks on behalf of one tool call. Only a `lasting` client is offered a yes for the session."""

    def __init__(
        self, context: ServerRequestContext[Any], params: types.CallToolRequestParams, *, lasting: bool
    ) -> None:
        self._context = context
        self._params = params
        self._lasting = lasting

    async def __call__(self, question: Question) -> Answer | None:
        session = self._context.session
        elicitation = session.client_capabilities and session.client_capabilities.elicitation
        if not elicitation or (elicitation.form is None and elicitation.url is not None):
            return None
        form = _form(question, question.grant if self._lasting else None)
        if self._context.protocol_version in MODERN_PROTOCOL_VERSIONS:
            return self._answer_carried(question, form)
        try:
            async with asyncio.timeout(MAX_WAIT_SECONDS):
                reply = await session.elicit_form(form.message, form.requested_schema, self._context.request_id)
        except (MCPError, TimeoutError, ValueError):  # ValueError: the reply was not an answer
            return None
        return _answer_of(reply)

    def _answer_carried(self, question: Question, form: types.ElicitRequestFormParams) -> Answer | None:
        """The answers travel with the call, so any replica can take its next round."""
        # The client is who answers, so it gains nothing by forging the answers that it carries between rounds.
        answers: dict[str, Answer] = {}
        with suppress(ValueError, AttributeError, RecursionError):
            answers = {key: Answer(each) for key, each in json.loads(self._params.request_state or "{}").items()}
        answers |= {key: _answer_of(reply) for key, reply in (self._params.input_responses or {}).items()}
        # An answer counts only for the very question that was shown.
        key = hashlib.sha256(question.identity.encode(errors="replace")).hexdigest()[:32]
        if key in answers:
            return answers[key]
        if len(answers) >= MAX_ROUNDS:
            return None
        requests: types.InputRequests = {key: types.ElicitRequest(params=form)}
        raise InputNeeded(types.InputRequiredResult(input_requests=requests, request_state=json.dumps(answers)))


# A session's gate outlives its calls, but a question must travel with the call that raised it.
asker: ContextVar[Asker] = ContextVar("asker")


async def ask_the_caller(question: Question) -> Answer | None:
    return await asker.get()(question)


def _form(question: Question, grant: str | None) -> types.ElicitRequestFormParams:
    """Accepting is the yes. One box widens it to the session."""
    box = {"type": "boolean", "title": f"Do not ask again for {grant} in this session", "default": False}
    return types.ElicitRequestFormParams(
        message=f"Allow this?\n{question.text}",
        requested_schema={"type": "object", "properties": {"session": box} if grant else {}},
    )


def _answer_of(reply: object) -> Answer:
    if not isinstance(reply, types.ElicitResult) or reply.action != "accept":
        return Answer.NO
    return Answer.SESSION if (reply.content or {}).get("session") is True else Answer.ONCE
