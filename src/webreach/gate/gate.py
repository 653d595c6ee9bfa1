"""The one gate. Every front end's calls pass here before anything leaves."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial

from webreach.config.settings import Settings
from webreach.errors import (
    CallDenied,
    PermissionNeeded,
    Refused,
    RequestRefused,
    SecretInRequest,
    ToolUnavailable,
    UrlNotSeen,
    UserDeclined,
    WebError,
)
from webreach.gate.call_log import Entry, Record
from webreach.gate.permit import Trip
from webreach.gate.questions import Answer, Ask, Question, put
from webreach.gate.seen import SeenTokens, SeenUrls
from webreach.policy.calls import Call, FileCall, WebCall
from webreach.policy.destination import without_credentials
from webreach.policy.display import visible_line
from webreach.policy.request import Request
from webreach.policy.rules import Decision, Mode, Rule, decide
from webreach.policy.secrets import Secrets


class Gate:
    """One session's permission: the user's rules, the mode, and what the user has said yes to."""

    def __init__(self, settings: Settings, mode: Mode, ask: Ask | None) -> None:
        self.mode = mode
        self.ask = ask
        self.grants: set[str] = set()
        self.seen = SeenUrls()
        self.public_tokens = SeenTokens()
        self.session = os.urandom(8).hex()
        self._settings = settings
        self._rules = settings.rules
        self._record = (
            Record(settings.paths.log_file, settings.log.max_bytes) if settings.paths and settings.log.enabled else None
        )
        self._one_question_at_a_time = asyncio.Lock()

    @property
    def only_seen_urls(self) -> bool:
        return self._settings.fetch.only_seen_urls and self.mode is not Mode.CALLER

    def decide(self, call: Call) -> Decision:
        return decide(call, self._rules, self.mode, self.grants)

    def secrets(self) -> Secrets:
        """What a model may send only with a yes, and what is masked wherever it is shown or kept."""
        return self._settings.keys.all_secrets().with_tokens(self.public_tokens)

    def refuse_secrets(self, *texts: str) -> None:
        if name := self._settings.keys.secrets().found_in("\0".join(texts)):
            raise SecretInRequest(f"The request contains a secret ({name}), so it was not sent. Leave the secret out.")

    def screen(self, request: Request) -> None:
        """The refusals that no rule, mode or answer lifts."""
        if not self._settings.fetch.enabled:
            raise ToolUnavailable("Fetching is turned off by fetch.enabled. Nothing was sent.")
        if request.method == "POST" and not self._settings.fetch.allow_post:
            raise RequestRefused("POST is turned off by fetch.allow_post. Nothing was sent.")
        headers = (part for header in request.headers for part in header)
        self.refuse_secrets(request.to.url, *headers, (request.body or b"").decode("latin-1"))
        self._settings.reach.check(request.to)

    async def approve(self, call: Call, *, unseen: bool = False) -> str:
        """Return why the call may run, asking if need be, or raise Refused."""
        decision = self._undenied(call)
        # No rule or mode speaks for a secret: whoever allowed a host did not mean that a model may send it one.
        may_leak = self.mode is not Mode.CALLER and not isinstance(call, FileCall)
        secret = self.secrets().found_in(call.describe()) if may_leak else None
        if decision.effect == "allow" and not (unseen or secret):
            return decision.reason
        async with self._one_question_at_a_time if self.ask else nullcontext():
            decision = self._undenied(call)  # an answer to an earlier question may cover this one
            if decision.effect == "allow" and not (unseen or secret):
                return decision.reason
            text, reason = self.describe(call), "fetch.only_seen_urls" if unseen else decision.reason
            question = Question(call, text, reason, call.grant if decision.effect == "ask" else None)
            if secret:
                where = f", which would go to {call.to.site}" if isinstance(call, WebCall) else ""
                warning = self.secrets().redact(f"It holds a secret ({secret}){where}.")
                question = Question(call, f"{text}\n  {warning}", "a secret in the call", None)
            answer = await put(question, self.ask)
        if answer is None:
            raise _secret_needs_a_yes(call, secret) if secret else _nobody_to_ask(call, decision, unseen)
        if answer is Answer.NO:
            raise UserDeclined(f"The user declined this call. {_not_done(call)}")
        if answer is Answer.SESSION and question.grant:
            self.grants.add(question.grant)
        return "the user's yes"

    def describe(self, call: Call) -> str:
        """As a question shows it."""
        return self.secrets().redact(call.describe())

    async def admit(self, request: Request, entry: Entry, *remarks: str) -> Trip:
        """Approve a fetch. Its further hops are decided by the trip, and never lead to a question."""
        call = WebCall.of(request, *remarks)
        entry.tool, entry.destination = call.tool, request.to.url
        self.screen(request)
        # A header carries data as well as a query string does. A POST has a permission of its own.
        is_own_making = request.to not in self.seen or (request.method == "GET" and bool(request.headers))
        entry.why = await self.approve(call, unseen=self.only_seen_urls and is_own_making)
        entry.verdict = "cached"
        self.seen.add(request.to)
        return Trip(partial(self._check_hop, request), self.session, entry.sent, self._judge)

    async def confirm(self, question: Question) -> bool | None:
        """Put a question that no rule or mode answers. None means that nobody is there."""
        async with self._one_question_at_a_time:
            answer = await put(question, self.ask)
        return None if answer is None else answer is not Answer.NO

    def _judge(self, request: Request) -> Decision:
        self.screen(request)
        return self._undenied(WebCall.of(request))

    def _check_hop(self, approved: Request, hop: Request) -> None:
        if hop == approved:
            return
        self.public_tokens.add_from(hop.to.url, besides=WebCall.of(approved).describe())
        self.seen.add(hop.to)  # a page pointed there, so the model may ask for it
        stopped = f"{approved.to.url} points to {hop.to.url}, which was not requested."
        call = WebCall.of(hop)
        try:
            decision = self._judge(hop)
        except Refused as error:
            raise type(error)(f"{stopped} {error}") from None
        if decision.effect == "allow":
            return
        # A yes carries over within its host, unless an ask rule singles out the new path.
        answered = set(self._rules.covering(WebCall.of(approved)))
        singled_out = any(rule.effect == "ask" and rule not in answered for rule in self._rules.covering(call))
        # A rule that lets a model POST to one path is not a yes for the others.
        unasked_post = hop.method == "POST" and self.decide(WebCall.of(approved)).effect == "allow"
        if singled_out or unasked_post or hop.to.site != approved.to.site:
            raise PermissionNeeded(
                f"{stopped} It needs the user's yes: fetch that address to ask. {how_to_allow(call, decision)}"
            )

    @contextmanager
    def recording(self, tool: str, destination: str) -> Iterator[Entry]:
        """Write down how a call ends, whatever ends it, and keep secrets out of its error."""
        entry = Entry(tool, destination)
        try:
            yield entry
        except WebError as error:
            redact = self.secrets().redact
            WebError.__init__(error, redact(error.message), quoted=redact(error.quoted))
            entry.error = error.code
            if isinstance(error, Refused):
                entry.verdict, entry.why = "refused", error.message
            self.write(entry)
            raise
        except asyncio.CancelledError:
            entry.error = "cancelled"
            self.write(entry)
            raise
        except Exception:  # over MCP a question may end the call after something has left
            if entry.sent:
                self.write(entry)
            raise
        self.write(entry)

    def write(self, entry: Entry) -> None:
        if self._record is None or self.mode is Mode.CALLER:
            return
        if not entry.why:  # the call was malformed, or withdrawn before any verdict
            return
        redact = self._settings.keys.all_secrets().with_tokens().redact
        destination = entry.destination if entry.tool == "bash" else without_credentials(entry.destination)
        self._record.append(
            replace(
                entry,
                verdict="sent" if entry.sent else entry.verdict,
                destination=visible_line(redact(destination), 2000),
                query=entry.query and redact(entry.query)[:2000],
                why=redact(entry.why),
                sent=[redact(url) for url in entry.sent[:50]],
            )
        )

    def _undenied(self, call: Call) -> Decision:
        decision = self.decide(call)
        if decision.effect == "deny":
            raise CallDenied(f"The call is refused by {decision.reason}. Asking again will not help.")
        return decision


def _nobody_to_ask(call: Call, decision: Decision, unseen: bool) -> Refused:
    if unseen:
        return UrlNotSeen(
            "fetch.only_seen_urls is on, and this address came from neither the user, a search result nor a fetched "
            "page. Nothing was sent. Use an address exactly as it appeared, without headers."
        )
    return PermissionNeeded(
        f"This call needs the user's yes because of {decision.reason}, and there is nobody to ask. {_not_done(call)} "
        + how_to_allow(call, decision)
    )


def _secret_needs_a_yes(call: Call, secret: str) -> Refused:
    instead = "attach it to one host under [fetch.headers]" if isinstance(call, WebCall) else "keep it in a variable"
    return PermissionNeeded(
        f"This call holds a secret ({secret}), so it needs the user's yes, and there is nobody to ask. "
        f"{_not_done(call)} No rule allows it. Leave the secret out, or the user can {instead}."
    )


def how_to_allow(call: Call, decision: Decision) -> str:
    remove = f' remove "{decision.because.text}" from permissions.ask and' if isinstance(decision.because, Rule) else ""
    rules = " and ".join(f'"{rule}"' for rule in call.rules)
    return f"To allow it, the user can{remove} add {rules} to permissions.allow."


def _not_done(call: Call) -> str:
    return "Nothing was sent." if isinstance(call, WebCall) else "It was not run."
