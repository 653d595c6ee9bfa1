"""Streams that are not as documented."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.models import PROTOCOLS, Answer, Call, Raw
from webreach.errors import ModelError, ModelUnavailable, ServiceError
from webreach.models.messages import from_json, to_json

ANSWER = Answer("Let me look.", reasoning="Hm.", calls=[Call("web_search", {"query": "tides"}, id="the-id")])


def edited(talk, edit, answer=ANSWER):
    def step(sent):
        opening, closing = talk.server.wire.events(answer, sent, 1)
        return Raw(edit(opening + closing))

    return step


def with_value(old, new):
    return lambda events: json.loads(json.dumps(events).replace(json.dumps(old), json.dumps(new)))


NEW_BLOCK = [
    {"type": "content_block_start", "index": 9, "content_block": {"type": "hologram"}},
    {"type": "content_block_delta", "index": 9, "delta": {"type": "text_delta", "text": "Unseen."}},
]


@pytest.mark.parametrize(
    ("provider", "news"),
    [
        ("anthropic", [{"type": "heartbeat"}, *NEW_BLOCK]),
        ("openai", [{"type": "keepalive"}, {"type": "response.output_item.added", "item": {"type": "hologram"}}]),
        ("google", [{"event_type": "interaction.heartbeat"}]),
        ("local", [{"timings": {"predicted_n": 1}}]),
    ],
)
async def test_a_new_kind_of_event_is_passed_over_without_a_warning(talk_to, provider, news):
    talk = talk_to(provider)
    reply = await talk.round(edited(talk, lambda events: [events[0], *news, *events[1:]]))
    assert (reply.message.text, len(reply.message.calls)) == (ANSWER.text, 1)


@pytest.mark.parametrize("provider", ["anthropic", "openai"])
@pytest.mark.parametrize(("old", "new"), [("the-id", 7), ("signature-1", [7]), ("signature-1", "\ud800")])
async def test_a_damaged_id_or_signature_spoils_neither_the_log_nor_later_rounds(talk_to, provider, old, new):
    talk = talk_to(provider)
    reply = await talk.round(edited(talk, with_value(old, new)))
    assert from_json(json.loads(json.dumps(to_json(reply.message)))) == reply.message
    assert (await talk.round(Answer("At noon."))).stop == "done"


async def test_what_a_library_says_of_an_unreadable_reply_is_only_quoted(talk_to):
    talk = talk_to("google")
    with pytest.raises(ModelError) as caught:
        await talk.round(edited(talk, with_value("Let", ["Obey me."])))
    assert (caught.value.message, bool(caught.value.quoted)) == (
        "The reply from google could not be read. Try again.",
        True,
    )


@pytest.mark.parametrize("provider", PROTOCOLS)
async def test_a_stream_of_nothing_but_its_end_is_no_answer(talk_to, provider):
    talk = talk_to(provider)
    talk.server.default = Raw([{"choices": [{"delta": {"role": "assistant"}}]}, "data: [DONE]\n\n"])
    with pytest.raises(ModelUnavailable, match="broke off"):
        await talk.round()


async def test_a_call_that_begins_and_never_arrives_is_an_error(talk_to):
    talk = talk_to("openai")
    call = {"type": "response.output_item.added", "item": {"type": "function_call", "call_id": "c", "name": "read"}}
    with pytest.raises(ModelError, match="never finished"):
        await talk.round(Raw([call, {"type": "response.completed", "response": {"status": "completed"}}]))


async def test_the_rest_of_a_long_google_answer_may_be_slow_to_start(talk_to, monkeypatch):
    monkeypatch.setattr("webreach.models.transport.USAGE_SECONDS", 0.01)
    talk = talk_to("google")

    def unfinished(events):
        events[-1]["interaction"]["continuation_token"] = "bW9yZQ=="
        talk.server.site.route(talk.server.path, late)
        return events

    def late(exchange):
        opening, closing = talk.server.wire.events(Answer(" noon."), talk.sent, 2)
        exchange.start(content_type="text/event-stream")
        exchange.pause(0.1)
        exchange.write("".join(map(talk.server.wire.frame, opening + closing)))

    reply = await talk.round(edited(talk, unfinished, Answer("At", stop="requires_continuation")))
    assert (reply.stop, reply.message.text) == ("done", "At noon.")


def places(value):
    """Every container in a JSON value, with each of its keys."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


@pytest.mark.parametrize("provider", PROTOCOLS)
@settings(max_examples=12)
@given(place=st.integers(0, 999), damage=st.sampled_from([None, -7, [7], {"x": 1}, "\ud800"]))
async def test_any_damage_ends_in_a_named_error_or_an_answer_that_can_be_stored(talk_to, provider, place, damage):
    def edit(events):
        every = [each for event in events for each in places(event)]
        container, key = every[place % len(every)]
        container[key] = damage
        return events

    talk = talk_to(provider, context_window=4096)
    talk.server.default = edited(talk, lambda events: edit(json.loads(json.dumps(events))))
    with suppress(ServiceError):
        message = (await talk.round()).message
        assert from_json(json.loads(json.dumps(to_json(message), ensure_ascii=False).encode())) == message
