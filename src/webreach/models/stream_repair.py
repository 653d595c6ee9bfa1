"""Read a reply's events before a vendor's library does: notice how it ends, and mend what would trip the library.

Unaided, pydantic-ai cannot tell a cut Chat stream from one without a finish reason, misses some errors inside a 200,
and joins parallel calls that share an index. It warns or gives up at new kinds of event, so it gets none.
"""

import json
from collections.abc import Iterator

from webreach.services.reply import decode_json
from webreach.services.sse import DONE, StreamEvent


class Stream:
    """The state of one reply."""

    def __init__(self) -> None:
        self.stop: str | None = None
        """The vendor's own word for why the answer ended. None means that the stream was cut."""
        self.ended = False
        """The last event has arrived."""
        self.calling = False
        """Part of a tool call has arrived."""

    def error_in(self, event: StreamEvent) -> object:
        """The failure that an event reports inside a 200."""
        return event.get("error") or (event if event.get("type") == "error" else None)

    def mend(self, event: StreamEvent) -> list[StreamEvent]:
        """The events that the library gets in place of this one."""
        raise NotImplementedError

    def closing(self) -> list[StreamEvent]:
        """What was held back until the end of a complete reply."""
        return []


class MessagesStream(Stream):
    """The library needs the usage that some gateways leave out, and cannot read a message that was not streamed."""

    def __init__(self) -> None:
        super().__init__()
        self._known_blocks: set[int] = set()

    def mend(self, event: StreamEvent) -> list[StreamEvent]:
        match event:
            case {"type": "content_block_delta", "index": index, "delta": {"type": kind}}:
                known = kind in ("text_delta", "thinking_delta", "signature_delta", "input_json_delta")
                return [event] if known and index in self._known_blocks else []
            case {"type": "content_block_start", "index": index, "content_block": {"type": kind}}:
                if kind not in ("text", "thinking", "redacted_thinking", "tool_use"):
                    return []
                self._known_blocks.add(index)
                self.calling |= kind == "tool_use"
            case {"type": "message", "content": list()}:
                return [mended for each in _message_events(event) for mended in self.mend(each)]
            case {"type": "message_start", "message": dict(message)}:
                message["usage"] = {"input_tokens": 0, "output_tokens": 0, **(message.get("usage") or {})}
            case {"type": "message_delta", "delta": {"stop_reason": str(stop)}}:
                self.stop, event["usage"] = stop, event.get("usage") or {"output_tokens": 0}
            case {"type": "message_stop"}:
                self.ended = True
            case _ if event.get("type") != "content_block_stop":
                return []
        return [event]


def _message_events(message: StreamEvent) -> Iterator[StreamEvent]:
    """What a gateway that does not stream would have streamed."""
    yield {"type": "message_start", "message": {**message, "content": []}}
    for index, block in enumerate(message["content"]):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": message.get("stop_reason")}, "usage": message.get("usage")}
    yield {"type": "message_stop"}


class ResponsesStream(Stream):
    """The library gets each call in one piece. It reads text only from deltas, which not every server sends."""

    _TEXT_EVENTS = ("output_text.done", "reasoning_summary_text.delta", "reasoning_text.delta")

    def __init__(self) -> None:
        super().__init__()
        self._has_deltas = False
        self._passed_on: set[object] = set()

    def error_in(self, event: StreamEvent) -> object:
        if event.get("type") == "response.failed":
            return event["response"].get("error") or {"code": "server_error", "message": "The response failed."}
        return super().error_in(event)

    def mend(self, event: StreamEvent) -> list[StreamEvent]:
        match event:
            case {"type": "response.output_text.delta"}:
                self._has_deltas = True
                return [event]
            case {"type": str(kind)} if kind.removeprefix("response.") in self._TEXT_EVENTS:
                return [event]
            case {"type": "response.output_item.added", "item": {"type": kind}}:
                self.calling |= kind == "function_call"
                return [event] if kind == "message" else []  # which names its phase
            case {"type": "response.output_item.done", "item": item}:
                return self._whole(item)
            case {"type": "response.refusal.delta" | "response.refusal.done"}:
                self.stop = "refusal"
            case {"type": "response.completed" | "response.incomplete" as kind, "response": dict(response)}:
                reason = (response.get("incomplete_details") or {}).get("reason")
                self.stop, self.ended = self.stop or reason or kind.removeprefix("response."), True
                unseen = [item for item in response.get("output") or () if _item_id(item) not in self._passed_on]
                # The rest repeats the request and the answer, and would all be parsed again.
                summary = {name: response.get(name) for name in ("id", "model", "status", "usage", "service_tier")}
                last = {"type": kind, "response": {**summary, "output": []}}
                return [*(each for item in unseen for each in self._whole(item)), last]
            case {"object": "response", "status": "completed" | "incomplete" as status}:  # not streamed
                return self.mend({"type": f"response.{status}", "response": event})
        return []

    def _whole(self, item: StreamEvent) -> list[StreamEvent]:
        self._passed_on.add(id := _item_id(item))
        match item.get("type"):
            case "function_call":
                return [{"type": "response.output_item.done", "item": {**item, "id": item.get("id") or f"fc_{id}"}}]
            case "reasoning":
                return [{"type": "response.output_item.done", "item": item}]
            case "message" if not self._has_deltas:
                text = "".join(part.get("text") or "" for part in item.get("content") or ())
                return [{"type": "response.output_text.delta", "item_id": id, "content_index": 0, "delta": text}]
        return []


def _item_id(item: StreamEvent) -> object:
    return item.get("call_id") or item.get("id")


class InteractionsStream(Stream):
    def error_in(self, event: StreamEvent) -> object:
        match event:
            case {"interaction": {"status": "failed" | "cancelled" as status}}:
                errors = event["interaction"].get("errors")
                return errors[0] if errors else {"code": "api_error", "message": f"The request {status}."}
        return super().error_in(event)

    def mend(self, event: StreamEvent) -> list[StreamEvent]:
        match event:
            case {"event_type": "step.start", "step": {"type": "function_call"}}:
                self.calling = True
            case {"event_type": "interaction.completed", "interaction": {"status": str(status)}}:
                self.stop, self.ended = status, True
            case _ if event.get("event_type") not in ("interaction.created", "step.start", "step.delta", "step.stop"):
                return []
        return [event]


class ChatStream(Stream):
    """Many servers speak Chat Completions, each a little differently. Every chunk is rebuilt in the standard form."""

    needs_stop_reason = True

    def __init__(self) -> None:
        super().__init__()
        self._calls: list[StreamEvent] = []
        self._by_index: dict[object, StreamEvent] = {}
        self._usage: StreamEvent | None = None
        self._streamed = self._refused = False

    def error_in(self, event: StreamEvent) -> object:
        match event:
            case {"base_resp": {"status_code": code, **rest}} if code:  # MiniMax
                return {"code": code, "message": rest.get("status_msg")}
            case {"object": "error"}:  # older vLLM
                return event
            case {"choices": [{"finish_reason": "error" | "network_error" | "insufficient_system_resource" as why}]}:
                return event.get("error") or {"code": "server_error", "message": why}
        return super().error_in(event)

    def mend(self, event: StreamEvent) -> list[StreamEvent]:
        choice: StreamEvent = next(iter(event.get("choices") or ()), {})
        if event is DONE and self._streamed and not self.needs_stop_reason:
            self.stop = self.stop or "stop"
        # Servers that count as they go repeat the running total, so only the last one counts.
        self._usage = event.get("usage") or choice.get("usage") or self._usage
        # A whole message is either the answer of a server that does not stream, or a repeat after the deltas.
        whole = "message" in choice and "delta" not in choice
        delta = (choice["message"] if whole and not self._streamed else choice.get("delta")) or {}
        self._streamed |= any(delta.get(key) for key in ("content", "tool_calls"))
        for piece in delta.get("tool_calls") or ():
            self._add_call(piece)
        self._refused |= bool(delta.get("refusal"))
        if stop := choice.get("finish_reason") or (whole and "stop"):
            self.stop = "refusal" if self._refused else stop
        self.ended = whole or event is DONE
        mended = {key: delta[key] for key in ("content", "reasoning_content", "reasoning") if delta.get(key)}
        if details := delta.get("reasoning_details"):  # MiniMax
            text = "".join(each.get("text") or "" for each in details)
            mended = mended if "reasoning" in mended else {"reasoning_content": text, **mended}
        return [_chunk(mended)] if mended else []

    def closing(self) -> list[StreamEvent]:
        """The calls, each in one piece, and the usage."""
        calls = []
        for index, call in enumerate(self._calls):
            function = {"name": call["name"] or "unnamed", "arguments": "".join(call["arguments"])}
            calls.append({**call, "index": index, "function": function})
        last = _chunk({"tool_calls": calls}, "stop")
        if self._usage:
            counts = {key: self._usage.get(key) or 0 for key in ("prompt_tokens", "completion_tokens", "total_tokens")}
            last["usage"] = self._usage | counts
        return [last]

    def _add_call(self, piece: StreamEvent) -> None:
        function = piece.get("function") or {}
        id, name, arguments = piece.get("id"), function.get("name"), function.get("arguments")
        call = self._by_index.get(piece.get("index"))
        # Some servers number every call 0, or not at all. A new id, or a name after finished arguments, starts one.
        if call is None or (
            name
            and call["name"]
            and (id != call["id"] if id and call["id"] else _is_json_object("".join(call["arguments"])))
        ):
            call = self._by_index[piece.get("index")] = {"id": "", "type": "function", "name": "", "arguments": []}
            self._calls.append(call)
            self.calling = True
        call["id"], call["name"] = call["id"] or str(id or ""), call["name"] or name or ""
        if arguments is not None:
            call["arguments"].append(arguments if isinstance(arguments, str) else json.dumps(arguments))
        if extra := piece.get("extra_content"):  # Gemini's signature, behind a gateway
            call["extra_content"] = extra


class LocalStream(ChatStream):
    needs_stop_reason = False  # not every server gives one, so its `[DONE]` must do


def _is_json_object(text: str) -> bool:
    return isinstance(decode_json(text.encode(errors="replace")), dict)


def _chunk(delta: StreamEvent, stop: str | None = None) -> StreamEvent:
    return {"object": "chat.completion.chunk", "choices": [{"index": 0, "delta": delta, "finish_reason": stop}]}
