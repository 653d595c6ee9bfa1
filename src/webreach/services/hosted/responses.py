"""The Responses API, which OpenAI, xAI and Meta share."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

from webreach.errors import IncompleteReply, ToolFailed, ToolNotUsed, UnexpectedReply
from webreach.services.reply import Fields, ServiceReply, complaint_in
from webreach.services.results import X_USD_PER_1000, Citation, Hits, Result
from webreach.services.service import ServiceCall
from webreach.services.snippets import plain
from webreach.services.sse import EventReader, NotEvents

MAX_CITATIONS = 500
MAX_CITED_LENGTH = 4000

_ONLY_A_LINK = r"\W{0,9}\[.{0,300}\]\(\S*\)\W{0,9}"


PATH = "/v1/responses"

_ENDINGS = ("response.completed", "response.failed", "response.incomplete", "response.cancelled")


def citations_in(parts: Iterable[Fields], *, offsets_count_bytes: bool = False) -> tuple[Citation, ...]:
    every = (citation for part in parts for citation in _citations(part, offsets_count_bytes))
    return tuple(dict.fromkeys(islice(every, MAX_CITATIONS)))


def _citations(part: Fields, offsets_count_bytes: bool) -> Iterator[Citation]:
    text = part.text("text").encode() if offsets_count_bytes else part.text("text")
    for annotation in part.of_type("annotations", "url_citation"):
        start, title = annotation.count("start_index"), annotation.text("title")
        cited = text[start : min(annotation.count("end_index"), start + MAX_CITED_LENGTH)]
        words = cited.decode(errors="ignore") if isinstance(cited, bytes) else cited
        # xAI's title is the citation's number, and OpenAI's offsets may span only the link that its model wrote.
        yield Citation(
            annotation.text("url"),
            "" if title.isdecimal() else title,
            "" if re.fullmatch(_ONLY_A_LINK, words) else words,
        )


class VendorResponse(NamedTuple):
    calls: list[Fields]
    """The tool calls that succeeded. There is at least one."""
    text: str
    citations: tuple[Citation, ...]
    tool_usage: Fields
    """Only xAI reports this."""

    def hits(self, *notes: str) -> Hits:
        listed = [
            Result(plain(each.text("title")), each.text("url"), plain(each.text("snippet")))
            for call in self.calls
            for each in (*call.children("results"), *call.child("action").children("sources"))
            if each.text("url")
        ]
        # Repeats are merged in order: cited pages lead, and a page's own snippet beats the model's sentence.
        leading = [Result(each.title, each.url) for each in self.citations]
        worded = [Result(each.title, each.url, each.text) for each in self.citations]
        return Hits((*leading, *listed, *worded), self.text, notes, self.citations)


async def respond(
    call: ServiceCall, prompt: str, options: Mapping[str, object], doing: str = "searching"
) -> VendorResponse:
    accept = {"Accept": "text/event-stream"} if options.get("stream") else None
    reply = await call.post({"model": call.model, "input": prompt, "store": False, **options}, accept)
    streamed = "event-stream" in reply.headers.get("content-type", "") or reply.body.startswith((b"event:", b"data:"))
    body = _last_event(reply) if streamed else reply.json()
    calls = [each for each in body.children("output") if _is_web_call(each)]
    done = [each for each in calls if each.text("status") == "completed"]
    searches = sum(
        each.text("type") == "web_search_call" and each.child("action").text("type") in ("", "search") for each in done
    )
    usage = body.child("usage")
    tool_usage = usage.child("server_side_tool_usage_details")
    call.used(
        tool_usage.count("web_search_calls") or searches, usage.count("input_tokens"), usage.count("output_tokens")
    )
    call.used(0, fee=sum(tool_usage.count(name) * price for name, price in X_USD_PER_1000.items()) / 1000)
    if body.text("status") != "completed" or body.raw.get("error"):
        why = [body.text("status"), body.raw.get("error"), body.raw.get("incomplete_details")]
        raise IncompleteReply.of(call.label, complaint_in(why))
    if not calls:
        raise ToolNotUsed.of(call.label, doing)
    if not done:
        raise ToolFailed(
            f"{call.label} failed in {doing}. Try again later.", quoted=complaint_in(calls[0].text("status"))
        )
    parts = [
        part
        for message in body.of_type("output", "message")
        if message.text("phase") != "commentary"
        for part in message.of_type("content", "output_text")
    ]
    text = "\n\n".join(part.text("text") for part in parts)
    if not text.strip() and not any(
        each.raw.get("results") or each.child("action").raw.get("sources") for each in done
    ):
        raise UnexpectedReply.of(call.label, "it has neither text nor sources")
    return VendorResponse(done, text, citations_in(parts), tool_usage)


def _is_web_call(item: Fields) -> bool:
    """xAI documents no item for a search of X. Both forms that it has been seen to send count."""
    kind = item.text("type")
    return kind in ("web_search_call", "x_search_call") or (
        kind == "custom_tool_call" and item.text("name")[:2] == "x_"
    )


def _last_event(reply: ServiceReply) -> Fields:
    """The whole response, from the event that ends a stream."""
    reader = EventReader()
    with suppress(NotEvents):
        for event in chain(reader.feed(reply.body), reader.close()):
            if event.get("type") in _ENDINGS:
                return Fields(reply.label, event).child("response")
            if event.get("type") == "error" or event.get("error"):
                raise IncompleteReply.of(reply.label, complaint_in(event))
    raise IncompleteReply.of(reply.label, "")
