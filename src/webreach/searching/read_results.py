"""`read=N`: fetch the top results at once, and keep the passages that best answer the query."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from copy import copy
from dataclasses import replace

from webreach.errors import TimedOut, WebError
from webreach.fetching.call import Fetch
from webreach.gate.gate import Gate
from webreach.gate.questions import Answer, Question, put
from webreach.net.tasks import in_thread
from webreach.passages.query import Query
from webreach.passages.reader import Reader, best_passages
from webreach.policy.calls import WebCall
from webreach.policy.destination import Destination, parse_url
from webreach.policy.request import Request
from webreach.searching.found import Found, FoundPassage, HostedPage, PageRead


class _Questions:
    """One question for each host, which names all of its pages. The gate puts them one at a time."""

    def __init__(self, gate: Gate, pages: Sequence[Destination]) -> None:
        self._gate = gate
        self._calls = [WebCall("web_fetch", to) for to in pages]
        self._replies: dict[str, Answer | None] = {}
        self._interruption: Exception | None = None

    async def ask(self, question: Question) -> Answer | None:
        if self._interruption:
            raise self._interruption
        if self._gate.ask is None or None in self._replies.values():
            return None
        if (rule := question.call.rule if isinstance(question.call, WebCall) else "") not in self._replies:
            try:
                self._replies[rule] = await put(self._with_other_pages(question), self._gate.ask)
            except Exception as error:
                self._interruption = error
                raise
        return self._replies[rule]

    async def require_uninterrupted(self) -> None:
        """Over MCP a question may end the call at once, and the client repeats it. No page must have left by then."""
        await asyncio.sleep(0)  # every page comes to its question first
        if self._interruption:
            raise self._interruption

    def _with_other_pages(self, question: Question) -> Question:
        call = question.call
        assert isinstance(call, WebCall)
        others = [
            f"And {each.to.url}"
            for each in self._calls
            if each.rule == call.rule and each.to != call.to and self._gate.decide(each).effect == "ask"
        ]
        call = replace(call, details=(*others, *call.details))
        return replace(question, call=call, text=self._gate.describe(call)) if others else question


class _Patience:
    """Once most pages are read, the rest get half of the time, or twice what those took if that is more."""

    def __init__(self, seconds: float, pages: int, questions: _Questions) -> None:
        self._seconds = seconds
        self._most = pages // 2 + 1
        self._questions = questions
        self._seconds_taken: list[float] = []
        self._started: dict[asyncio.Timeout, float] = {}

    @asynccontextmanager
    async def for_one_page(self) -> AsyncIterator[None]:
        await self._questions.require_uninterrupted()
        clock = asyncio.get_running_loop().time
        timeout, started = asyncio.timeout(self._seconds), clock()
        try:
            async with timeout:
                self._started[timeout] = started
                yield
        except TimeoutError:
            raise TimedOut(f"It took more than {self._seconds:.3g} s. Fetch it alone to wait longer.") from None
        finally:
            del self._started[timeout]
        self._seconds_taken.append(clock() - started)
        if len(self._seconds_taken) == self._most:
            self._seconds = min(self._seconds, max(self._seconds / 2, 2 * max(self._seconds_taken)))
            for other, since in self._started.items():
                if not other.expired():
                    other.reschedule(since + self._seconds)


async def read_results(
    found: Found, count: int, max_chars: int, seconds: float, gate: Gate, new_fetch: Callable[[Gate], Fetch]
) -> Found:
    wanted = {result.url: parse_url(result.url) for result in found.results[:count]}
    gate.public_tokens.add_from(" ".join(wanted), besides=found.query)
    questions = _Questions(gate, list(wanted.values()))
    patience = _Patience(seconds, len(wanted), questions)
    gate = copy(gate)  # the same rules, grants and log
    gate.ask = questions.ask
    readers: dict[str, Reader] = {}
    notes: list[str] = []

    async def read(url: str) -> PageRead:
        fetch = new_fetch(gate)
        fetch.within, fetch.may_ask_again = patience.for_one_page(), False
        try:
            with gate.recording("web_fetch", url) as entry:
                outcome = await fetch.run(Request(wanted[url]), Query(), entry)
        except WebError as error:
            return PageRead(url, error=error.code, message=error.message)
        page = outcome.page
        readers[page.url] = outcome.fetched.snapshot.reader
        notes.extend(f"Result {[*wanted].index(url) + 1}: {remark}" for remark in outcome.remarks)
        if isinstance(page, HostedPage):
            # Notes stand outside the untrusted boundary, and a result's address is an outside party's text.
            notes.extend(note.replace(wanted[url].url, "a result") for note in outcome.fetched.snapshot.notes)
        return PageRead(url, page.url, page.source, not isinstance(page, HostedPage) or page.verbatim)

    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(read(url)) for url in wanted]
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None  # as a single fetch would raise it
    pages = tuple(task.result() for task in tasks)
    # In the results' order, whichever came first. Two results may lead to one page.
    urls = list(dict.fromkeys(page.final_url for page in pages if page.final_url))
    best = (
        await in_thread(lambda: best_passages([readers[url] for url in urls], found.query, max_chars)) if urls else ()
    )
    passages = tuple(FoundPassage(urls[p.source], p.offset, p.headings, p.text, p.markdown) for p in best)
    if urls and not passages:
        notes.append("No passage of the pages read matches the query. Fetch one to read it whole.")
    if gate.only_seen_urls:
        for passage in passages:
            gate.seen.add_from_text(passage.text, parse_url(passage.url))
    return replace(found, passages=passages, pages=pages, notes=(*found.notes, *dict.fromkeys(notes)))
