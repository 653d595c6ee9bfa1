"""The search tool: each source in turn, each through the gate, under one deadline."""

import asyncio
import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from webreach.backends import Backends
from webreach.config.tables import HOSTED_SECONDS, SERVICE_SECONDS
from webreach.errors import RateLimited, Refused, SearchBlocked, TimedOut, UsageError, WebError
from webreach.gate.call_log import Entry
from webreach.gate.gate import Gate
from webreach.gate.training import require_consent
from webreach.policy.calls import WebCall
from webreach.policy.destination import parse_url
from webreach.policy.rules import EFFECTS, Mode
from webreach.searching.found import Found
from webreach.services.call import Link
from webreach.services.clean_results import tidy
from webreach.services.query import SearchRequest
from webreach.services.results import Bill, Hits
from webreach.services.select import Chooser
from webreach.services.service import Source

# With another source to turn to, a rate limit is waited out only if it is this short.
PATIENCE_SECONDS = 2
MAX_INTERRUPTED = 64
ANSWER_SECONDS = 600


class Progress:
    """What the sources have said to one search so far, by their identity."""

    def __init__(self, session_bill: Bill) -> None:
        self.failures: dict[str, WebError] = {}
        self.answers: dict[str, tuple[Hits, bool]] = {}
        self.bill = Bill(part_of=session_bill)
        self.started = time.monotonic()


class Search:
    """One call."""

    def __init__(self, gate: Gate, backends: Backends, request: SearchRequest, session_bill: Bill) -> None:
        self._gate = gate
        self._backends = backends
        self._request = request
        self._progress = Progress(session_bill)
        self._approved: dict[str, str] = {}
        self._seconds_left = 0.0

    @property
    def bill(self) -> Bill:
        return self._progress.bill

    @contextmanager
    def resumable(self) -> Iterator[None]:
        """Over MCP a question may end the call, which the client then repeats. No source is sent the query twice."""
        interrupted = self._backends.interrupted_searches
        if (earlier := interrupted.pop(self._request, None)) and time.monotonic() - earlier.started < ANSWER_SECONDS:
            self._progress = earlier
        try:
            yield
        except WebError:
            raise
        except Exception:
            interrupted[self._request] = self._progress
            if len(interrupted) > MAX_INTERRUPTED:
                del interrupted[next(iter(interrupted))]
            raise

    async def run(self, chooser: Chooser) -> Found:
        try:
            choice = chooser.for_search()
        except Refused:
            with self._gate.recording("web_search", "(no service)") as entry:
                entry.query = self._request.query
                raise
        sources = choice.sources
        usual = HOSTED_SECONDS if any(each.service.default_model for each in sources) else SERVICE_SECONDS
        self._seconds_left = self._backends.settings.search.timeout_seconds or usual
        failures = self._progress.failures
        for index, source in enumerate(sources):
            if source.identity in failures or self._seconds_left <= 0:
                continue
            blocked = source.standby_for
            if blocked and not isinstance(failures.get(blocked.identity), SearchBlocked | RateLimited):
                continue
            try:
                hits, cached = await self._try(source, sources[index + 1 :])
            except Refused as refusal:
                # A no is never a reason to offer the query to somebody else.
                if failures:
                    refusal.message = refusal.message.replace("was sent.", f"was sent to {source.to.site}.")
                    _join(refusal, ["Before that:", *(each.message for each in failures.values())])
                raise
            except WebError as error:
                failures[source.identity] = error
            else:
                # An instant answer has its own note on the block.
                failed = [each.message for name, each in failures.items() if not blocked or name != blocked.identity]
                return self._found(source, hits, cached, [*choice.skipped, *failed])
        first, *others = failures.values()
        _join(first, [*(each.message for each in others), *choice.skipped])
        raise first

    async def _try(self, source: Source, later: Sequence[Source]) -> tuple[Hits, bool]:
        with self._gate.recording("web_search", source.to.origin + source.to.path) as entry:
            entry.query = self._request.query
            self._gate.refuse_secrets(*self._request.describe())
            _require_short_enough(self._request.query, source)
            entry.why = await self._approve(source)
            await require_consent(self._gate, self._backends.consents, source.route)
            entry.verdict = "cached"
            answers = self._progress.answers
            if source.identity not in answers:
                answers[source.identity] = await self._send(source, later, entry)
            return answers[source.identity]

    async def _approve(self, source: Source) -> str:
        remarks = [f"Model: {source.name}, billed to the user's key"] if source.route.model else []
        call = search_call(self._gate, source, *self._request.describe(), *remarks)
        if source.standby_for and call.rule in self._approved and self._gate.decide(call).effect != "deny":
            return self._approved[call.rule]  # the same query, to the same host
        self._approved[call.rule] = await self._gate.approve(call)
        return self._approved[call.rule]

    async def _send(self, source: Source, later: Sequence[Source], entry: Entry) -> tuple[Hits, bool]:
        """Time spent on a question does not count. A source that hangs leaves half of the time to those after it."""
        clock = asyncio.get_running_loop().time
        pool, started = self._backends.pool, clock()
        seconds = self._seconds_left / (2 if any(not each.standby_for for each in later) else 1)
        link = Link(pool, source, self.bill, seconds, max_wait_seconds=PATIENCE_SECONDS if later else math.inf)

        async def load() -> Hits:
            return tidy(await source.service.search(link, self._request), self._request, source.service)

        try:
            async with asyncio.timeout(seconds):
                return await pool.recent_or((source.identity, self._request), load)
        except TimeoutError:
            raise TimedOut(
                f"The search with {source.service.label} timed out after {seconds:.3g} s. Try again later, or the user "
                "can raise search.timeout_seconds."
            ) from None
        finally:
            self._seconds_left -= clock() - started
            entry.sent, entry.cost_usd = link.sent, link.bill.usage.fee_usd
            entry.bytes_sent, entry.bytes_received = link.bytes_sent, link.bytes_received

    def _found(self, source: Source, hits: Hits, cached: bool, passed_over: list[str]) -> Found:
        if self._backends.settings.fetch.only_seen_urls:
            for result in hits.results:
                self._gate.seen.add(parse_url(result.url))
        return Found(
            self._request.query,
            hits.results,
            source.service.name.removesuffix("-instant"),
            source.route.model or None,
            hits.answer,
            cached,
            self.bill.usage,
            (*passed_over, *hits.notes),
            hits.citations,
            hits.search_suggestions,
        )


def search_call(gate: Gate, source: Source, *details: str) -> WebCall:
    """Whoever writes a rule for duckduckgo.com means the hosts that answer for it. The strictest rule counts."""
    calls = [WebCall("web_search", source.to, details)]
    if source.to.host.endswith(".duckduckgo.com"):
        calls.append(WebCall("web_search", replace(source.to, host="duckduckgo.com"), details))

    def rank(call: WebCall) -> int:
        decision = gate.decide(call)
        return len(EFFECTS) if isinstance(decision.because, Mode) else EFFECTS.index(decision.effect)

    return min(calls, key=rank)


def _require_short_enough(query: str, source: Source) -> None:
    service = source.service
    for size, limit, unit in (
        (len(query), service.max_query_chars, "characters"),
        (len(query.split()), service.max_query_words, "words"),
    ):
        if size > limit:
            raise UsageError(f"The query has {size} {unit}, and {service.label} takes {limit}. Shorten it.")


def _join(error: WebError, sentences: Sequence[str]) -> None:
    WebError.__init__(error, " ".join([error.message, *sentences]), quoted=error.quoted)
