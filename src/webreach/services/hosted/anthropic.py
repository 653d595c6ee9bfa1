"""Anthropic's server tools, on the Messages API."""

import binascii

from webreach.errors import IncompleteReply, RateLimited, ToolFailed, ToolNotUsed, UnexpectedReply, WebError
from webreach.policy.destination import Destination
from webreach.services.query import SearchRequest
from webreach.services.reply import MAX_REPLY_BYTES, Fields, complaint_in
from webreach.services.results import Citation, Hits, Result, Retrieved
from webreach.services.service import Service, ServiceCall
from webreach.services.snippets import plain

MAX_TOKENS = 8192  # thinking counts too
MAX_SEARCHES = 3
MAX_PAUSES = 5

_ADVICE = {
    "url_not_allowed": "It refuses private addresses, and pages that robots.txt forbids. Try another source.",
    "url_not_accessible": "Check the address, or try another source.",
    "unsupported_content_type": "It reads only text, HTML and PDF.",
    "content_too_large": "Try a smaller page.",
    "query_too_long": "Shorten the query.",
}


async def search(call: ServiceCall, request: SearchRequest) -> Hits:
    # Later versions of both tools run in a code sandbox, which loses the citations.
    tool: dict[str, object] = {"type": "web_search_20250305", "name": "web_search", "max_uses": MAX_SEARCHES}
    if request.include:
        tool["allowed_domains"] = request.include_hosts
    elif request.exclude_hosts:  # both lists together are refused
        tool["blocked_domains"] = request.exclude_hosts
    blocks = await _converse(call, request.as_prompt(), tool)
    outcomes = [each for each in blocks if each.text("type") == "web_search_tool_result"]
    searches = [each for each in outcomes if _is_success(each)]
    failed = [each for each in outcomes if not _is_success(each) and _error_code(each) != "max_uses_exceeded"]
    if not searches or (failed and not any(each.raw["content"] for each in searches)):
        raise _failure(call, failed or outcomes, "searching")
    texts = [each for each in blocks[blocks.index(searches[0]) :] if each.text("type") == "text"]
    citations = tuple(
        Citation(each.text("url"), each.text("title"), plain(each.text("cited_text")))
        for text in texts
        for each in text.of_type("citations", "web_search_result_location")
    )
    # A result has no readable snippet. The cited ones go first, and get their dates when repeats are merged.
    results = [Result(plain(each.title), each.url, each.text) for each in citations] + [
        Result(plain(each.text("title")), each.text("url"), "", each.text("page_age"))
        for outcome in searches
        for each in outcome.children("content")
    ]
    answer = "".join(each.text("text") for each in blocks[blocks.index(outcomes[-1]) :] if each.text("type") == "text")
    return Hits(tuple(results), answer, citations=citations)


async def fetch(call: ServiceCall, to: Destination) -> Retrieved:
    tool = {"type": "web_fetch_20250910", "name": "web_fetch", "max_uses": 1}
    prompt = f"Fetch exactly this address with web_fetch, then reply with the one word: done.\n\n{to.url}"
    limits = call.settings.fetch
    blocks = await _converse(call, prompt, tool, max_bytes=2 * max(limits.max_bytes, limits.max_document_bytes) + 2**20)
    outcomes = [each for each in blocks if each.text("type") == "web_fetch_tool_result"]
    pages = [page for each in outcomes if (page := each.child("content")).text("type") == "web_fetch_result"]
    if not pages:
        raise _failure(call, outcomes, "fetching the page")
    document = pages[0].child("content")
    source = document.child("source")
    data, kind = source.text("data"), source.text("media_type")
    if source.text("type") == "text":
        body, kind = data.encode(), "text/markdown; charset=utf-8"
    else:
        try:
            body = binascii.a2b_base64(data)
        except ValueError:
            body = b""
        if source.text("type") != "base64" or not body:
            raise UnexpectedReply.of(call.label, "the document is neither text nor valid base64")
    return Retrieved(body, kind, document.text("title") or None, pages[0].text("url") or None)


async def _converse(call: ServiceCall, prompt: str, tool: object, max_bytes: int = MAX_REPLY_BYTES) -> list[Fields]:
    """The blocks of one whole turn. The tool is not forced, which newer models refuse."""
    blocks: list[Fields] = []
    for _ in range(MAX_PAUSES + 1):
        so_far = [{"role": "assistant", "content": [each.raw for each in blocks]}] if blocks else []
        messages = [{"role": "user", "content": prompt}, *so_far]
        request = {"model": call.model, "max_tokens": MAX_TOKENS, "messages": messages, "tools": [tool]}
        try:
            body = (await call.post(request, {"anthropic-version": "2023-06-01"}, max_bytes=max_bytes)).json()
        except RecursionError:
            raise UnexpectedReply.of(call.label, "its paused turn is nested too deeply to be sent back") from None
        if body.text("type") == "error":
            raise IncompleteReply.of(call.label, complaint_in(body.raw))
        content, usage = body.children("content", required=True), body.child("usage")
        inputs = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
        searches = usage.child("server_tool_use").count("web_search_requests") or sum(
            map(_is_success, body.of_type("content", "web_search_tool_result"))
        )
        call.used(searches, sum(map(usage.count, inputs)), usage.count("output_tokens"))
        blocks += content
        if (reason := body.text("stop_reason")) == "end_turn":
            return blocks
        if reason != "pause_turn":
            break
    raise IncompleteReply.of(call.label, complaint_in(reason))


def _is_success(search: Fields) -> bool:
    return isinstance(search.raw.get("content"), list)


def _error_code(outcome: Fields) -> str:
    return complaint_in(outcome.child("content").text("error_code"))


def _failure(call: ServiceCall, outcomes: list[Fields], doing: str) -> WebError:
    if not outcomes:
        return ToolNotUsed.of(call.label, doing)
    code = _error_code(outcomes[0])
    if not code:
        return UnexpectedReply.of(call.label, "a tool's result is neither a success nor an error")
    if code == "too_many_requests":
        return RateLimited(f"{call.label} met a rate limit in {doing}. Try again later.", 429, quoted=code)
    return ToolFailed(f"{call.label} failed in {doing}. {_ADVICE.get(code, 'Try again later.')}", quoted=code)


ANTHROPIC = Service(
    "anthropic",
    "Anthropic",
    "/v1/messages",
    search,
    fetch,
    key_header="x-api-key",
    default_model="claude-haiku-5-5",
    max_url_chars=250,
)
