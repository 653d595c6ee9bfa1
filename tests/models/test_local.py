"""Chat Completions as real servers speak it."""

import json

import pytest

from tests.support.models import Answer, Call, Failure, ModelServer, Raw
from webreach.config.settings import Settings
from webreach.errors import ModelError, ModelUnavailable
from webreach.models.interface import ReasoningDelta
from webreach.models.messages import UserMessage
from webreach.models.vendors import open_model


def chunk(finish=None, **delta):
    return {"choices": [{"delta": delta, "finish_reason": finish}]}


def call(arguments=None, name=None, **fields):
    return chunk(tool_calls=[{"function": {"name": name, "arguments": arguments}, **fields}])


def lines(end, prefix="data: "):
    return [prefix + json.dumps(each) + end for each in (chunk(content="At "), chunk("stop", content="noon."))]


WHOLE = {"choices": [{"message": {"role": "assistant", "content": "At noon."}}]}


@pytest.mark.parametrize(
    "events",
    [
        pytest.param([chunk(content="At noon."), None], id="no finish reason"),
        pytest.param(
            [chunk(content="At noon."), {"choices": [{"finish_reason": "stop"}]}], id="no last delta, no DONE"
        ),
        pytest.param(
            [{"choices": []}, ": ping\n\n", chunk("", content="At noon.", tool_calls=None), None], id="empties"
        ),
        pytest.param(lines("\r\n\r\n"), id="CRLF"),
        pytest.param(lines("\n", "data:"), id="no empty lines"),
        pytest.param(lines("\n", ""), id="JSON Lines"),
        pytest.param([json.dumps(WHOLE, indent=2)], id="not streamed"),
        pytest.param(["\n\n\n" + json.dumps(WHOLE)], id="not streamed, after keep-alive lines"),
        pytest.param([chunk(content="At noon."), WHOLE, None], id="repeated whole at the end"),
    ],
)
async def test_a_sloppy_stream_gives_the_same_answer_with_estimated_usage(talk_to, events):
    reply = await talk_to("local").round(Raw(events))
    assert (reply.message.text, reply.stop, reply.usage.estimated) == ("At noon.", "done", True)
    assert reply.usage.output_tokens == 2 and reply.usage.input_tokens > 20


A, B = '{"query": "a"}', '{"query": "b"}'


@pytest.mark.parametrize(
    "events",
    [
        pytest.param([call(A, "s"), call(B, "s")], id="no ids, no indexes"),
        pytest.param([call(A, "s", index=0, id="x"), call(B, "s", index=0, id="y")], id="one index"),
        pytest.param([call(A, "s", index=0, id="x"), call(B, "s", index=1, id="x")], id="one id"),
        pytest.param([call({"query": "a"}, "s", index=0), call({"query": "b"}, "s", index=1)], id="objects"),
        pytest.param([call(A[:5], "s", index=0), call(A[5:], "s", index=0), call(B, "s", index=1)], id="name repeated"),
        pytest.param([call("", "s", index=0), call(B, "s", index=1), call(A, "", index=0, id="")], id="interleaved"),
    ],
)
async def test_sloppy_calls_come_out_whole_with_ids_that_never_repeat(talk_to, events):
    talk = talk_to("local")
    replies = [await talk.round(Raw([*events, chunk("stop"), None])) for _ in range(2)]
    calls = [each for reply in replies for each in reply.message.calls]
    assert [(each.name, each.arguments) for each in calls] == [("s", A), ("s", B)] * 2
    assert len({each.id for each in calls} - {""}) == 4 and replies[0].stop == "tool_calls"


async def test_a_running_total_of_usage_is_counted_once(talk_to):
    events = [chunk(content="a") | {"usage": {"prompt_tokens": 50, "completion_tokens": n}} for n in (1, 2, 3)]
    usage = (await talk_to("local").round(Raw([*events, None]))).usage
    assert (usage.input_tokens, usage.output_tokens, usage.estimated) == (50, 3, False)


@pytest.mark.parametrize("field", ["reasoning", "reasoning_content"])
async def test_reasoning_goes_back_in_the_field_that_it_came_in(talk_to, field):
    talk = talk_to("local")
    await talk.round(Raw([chunk(**{field: "Hm."}), call(A, "s"), None]))
    await talk.round(Answer("At noon."))
    assert {key: value for key, value in talk.sent.raw["messages"][2].items() if "reason" in key} == {field: "Hm."}


async def test_think_tags_are_reasoning(talk_to):
    talk = talk_to("local")
    reply = await talk.round(Raw([*(chunk(content=text) for text in ("<think>", "Hm.", "</think>", "At noon.")), None]))
    assert (reply.message.text, talk.seen(ReasoningDelta)) == ("At noon.", [ReasoningDelta("Hm.")])


async def test_minimax_reasoning_details_are_reasoning(talk_to):
    talk = talk_to("minimax")
    await talk.round(Raw([chunk(reasoning_details=[{"text": "Hm."}]), chunk("stop", content="At noon."), None]))
    assert talk.seen(ReasoningDelta) == [ReasoningDelta("Hm.")]


async def test_a_vendors_stream_needs_its_finish_reason(talk_to):
    with pytest.raises(ModelUnavailable, match="broke off"):
        await talk_to("deepseek").round(Raw([chunk(content="At no"), None]))


async def test_a_server_that_refuses_stream_options_is_asked_without(talk_to):
    talk = talk_to("local")
    refusal = Failure(422, body={"detail": [{"loc": ["body", "stream_options"], "msg": "Extra inputs are forbidden"}]})
    await talk.round(refusal, Answer(calls=[Call("web_search")]))
    await talk.round(Answer("At noon."))
    assert ["stream_options" in sent.raw for sent in talk.server.requests] == [True, False, False]


async def test_a_web_page_at_the_address_points_to_the_setting(talk_to):
    with pytest.raises(ModelError, match=r"Check providers\.local\.base_url"):
        await talk_to("local").round(Raw(["<!doctype html>\n<title>Hello</title>"], "text/html"))


async def test_a_server_that_is_not_running_is_named(talk_to):
    talk = talk_to("local")
    talk.server.site.close()
    with pytest.raises(ModelUnavailable, match=f"Could not connect to {talk.server.site.authority}"):
        await talk.round()


@pytest.mark.parametrize(
    ("given", "served"), [("", "/v1"), ("/v1/", "/v1"), ("/v1/chat/completions", "/v1"), ("/api", "/api")]
)
async def test_the_address_may_be_written_in_any_usual_way(site, given, served):
    server = ModelServer(site).script(Answer("At noon."))
    site.routes = {f"{served}/chat/completions": server.serve}
    model = open_model("local:qwen3:8b", Settings.load({"providers": {"local": {"base_url": site.origin + given}}}))
    assert (await model.reply("", [UserMessage("Hello.")])).message.text == "At noon."
    await model.aclose()
    assert server.requests[0].model == "qwen3:8b"


@pytest.mark.parametrize(
    ("models", "window"),
    [
        ([{"id": "other", "max_model_len": 1}, {"id": "small", "max_model_len": 8192}], 8192),
        ([{"id": "model.gguf", "meta": {"n_ctx": 2048, "n_ctx_train": 8192}}], 2048),
        ([{"id": "small"}], None),
    ],
)
async def test_the_window_is_learned_from_the_list_of_models(talk_to, models, window):
    talk = talk_to("local")
    talk.server.site.page("/v1/models", {"data": models})
    await talk.round(Answer("At noon."))
    assert talk.model.context_window == window


async def test_ollamas_window_is_learned_from_its_loaded_models(talk_to):
    talk = talk_to("local")
    talk.server.site.page("/v1/models", {"data": [{"id": "small:latest", "owned_by": "library"}]})
    loaded = [{"model": "other:8b", "context_length": 1}, {"model": "small:latest", "context_length": 4096}]
    talk.server.site.page("/api/ps", {"models": loaded})
    await talk.round(Answer("At noon."))
    assert talk.model.context_window == 4096


@pytest.mark.parametrize(("provider", "connections"), [("zai", 1), ("local", 3)])
async def test_one_connection_serves_a_vendors_rounds_but_a_local_server_may_hang_up(talk_to, provider, connections):
    talk = talk_to(provider, context_window=4096)
    body = "".join(lines("\n\n")) + "data: [DONE]\n\n"
    talk.server.site.page(talk.server.path, body, content_type="text/event-stream")
    for _ in range(3):
        await talk.round()
    assert talk.server.site.connections == connections
