import json

import pytest

from tests.support.models import MODELS, PROTOCOLS, Answer, Call, Failure, Raw
from webreach.config.providers import VENDORS
from webreach.errors import ModelError
from webreach.models.interface import ReasoningDelta, TextDelta
from webreach.models.messages import (
    AssistantMessage,
    Image,
    Reasoning,
    Text,
    ToolCall,
    ToolResult,
    UserMessage,
    from_json,
    to_json,
    without_bound_reasoning,
)

SEARCHING = Answer("Let me look.", reasoning="A table will say.", calls=[Call("web_search", {"query": "marée"})])
PICTURE = Image("image/png", "iVBORw0KGgo=")


def through_json(messages):
    return [from_json(json.loads(json.dumps(to_json(message)))) for message in messages]


@pytest.mark.parametrize("provider", VENDORS)
async def test_every_vendor_streams_a_call_and_gets_it_back_after_a_json_round_trip(talk_to, provider):
    talk = talk_to(provider)
    first = await talk.round(SEARCHING)
    assert (first.stop, first.message.text) == ("tool_calls", "Let me look.")
    assert [(call.name, json.loads(call.arguments)) for call in first.message.calls] == [
        ("web_search", {"query": "marée"})
    ]
    assert [event.text for event in talk.seen(TextDelta)] == ["Let", " me", " look."]
    assert "".join(event.text for event in talk.seen(ReasoningDelta)) == "A table will say."

    talk.messages = through_json(talk.messages)
    second = await talk.round(Answer("At noon.", input_tokens=900, output_tokens=7, cached_tokens=400))
    assert (second.stop, second.message.text) == ("done", "At noon.")
    assert (second.usage.input_tokens, second.usage.output_tokens, second.usage.cached_tokens) == (900, 7, 400)
    sent = talk.sent
    assert (sent.instructions, sent.tools, sent.model) == ("Be brief.", ["web_search"], talk.server.name)
    assert sent.key == (None if provider == "local" else talk.server.key)
    assert sent.items == [
        ("user", "When is high tide?"),
        *([] if provider == "xai" else [("reasoning", "A table will say.")]),
        ("assistant", "Let me look."),
        ("call", 'web_search {"query": "marée"}'),
        ("result", "Noon."),
    ]
    assert sent.signatures == (["signature-1"] if provider in ("anthropic", "openai", "google", "meta") else [])
    assert "max_results" not in json.dumps([tool.get("parameters", {}).get("required") for tool in sent.raw["tools"]])
    assert sent.raw.get("store") is (False if MODELS[provider][0] in ("responses", "interactions") else None)


@pytest.mark.parametrize("source", PROTOCOLS)
@pytest.mark.parametrize("target", PROTOCOLS)
async def test_reasoning_and_signatures_never_go_to_another_provider(talk_to, source, target):
    before, after = talk_to(source), talk_to(target if target != source else "zai")
    await before.round(SEARCHING)
    after.messages = before.messages
    await after.round(Answer("At noon."))
    assert [kind for kind, _ in after.sent.items] == ["user", "assistant", "call", "result"]
    assert not any(word in json.dumps(after.sent.raw) for word in ("signature-1", "A table", "rs_1", "msg_1", "fc_"))


async def test_signed_reasoning_does_not_go_to_another_model_of_the_vendor(talk_to):
    before, after = talk_to("openai"), talk_to("openai", "gpt-6-luna")
    await before.round(SEARCHING)
    after.messages = before.messages
    await after.round(Answer("At noon."))
    assert not any("id" in item or item.get("type") == "reasoning" for item in after.sent.raw["input"])


@pytest.mark.parametrize("provider", ["deepseek", "moonshot", "kimi", "mimo"])
async def test_vendors_that_demand_reasoning_get_the_field_on_every_answer(talk_to, provider):
    talk = talk_to(provider)
    call = ToolCall("toolu_1", "web_search")
    talk.messages += [AssistantMessage((Text("Hello."),), "anthropic"), UserMessage("Go on.")]
    talk.messages += [AssistantMessage((call,), "anthropic"), ToolResult(call.id, call.name, "Noon.")]
    await talk.round(Answer("At noon."))
    assert [each["reasoning_content"] for each in talk.sent.raw["messages"] if each["role"] == "assistant"] == [
        " ",
        " ",
    ]


async def test_meta_gets_text_before_a_call_as_commentary_whoever_wrote_it(talk_to):
    before, after = talk_to("local"), talk_to("meta", "a-newer-model")
    await before.round(SEARCHING)
    await before.round(Answer("At noon."))
    after.messages = [*before.messages, UserMessage("Thanks.")]
    await after.round(Answer("Welcome."))
    assert [item.get("phase") for item in after.sent.raw["input"] if item.get("role") == "assistant"] == [
        "commentary",
        None,
    ]


async def test_openai_gets_each_phase_back(talk_to):
    talk = talk_to("openai")
    await talk.round(SEARCHING)
    await talk.round(Answer("At noon."))
    talk.messages = [*through_json(talk.messages), UserMessage("Thanks.")]
    await talk.round(Answer("Welcome."))
    assert [item["phase"] for item in talk.sent.raw["input"] if "phase" in item] == ["commentary", "final_answer"]


async def test_redacted_thinking_goes_back_in_order(talk_to):
    talk = talk_to("anthropic")

    def with_redacted(sent):
        opening, closing = talk.server.wire.events(SEARCHING, sent, 1)
        block = {"type": "redacted_thinking", "data": "sealed"}
        later = [{**event, "index": event["index"] + 1} for event in opening[1:]]
        start = {"type": "content_block_start", "index": 0, "content_block": block}
        return Raw([opening[0], start, {"type": "content_block_stop", "index": 0}, *later, *closing])

    await talk.round(with_redacted)
    talk.messages = through_json(talk.messages)
    await talk.round(Answer("At noon."))
    blocks = talk.sent.raw["messages"][1]["content"]
    assert [block["type"] for block in blocks] == ["redacted_thinking", "thinking", "text", "tool_use"]
    assert talk.sent.signatures == ["sealed", "signature-1"]


async def test_google_gets_back_a_signature_on_any_step(talk_to):
    talk = talk_to("google")

    def signed(sent):
        opening, closing = talk.server.wire.events(SEARCHING, sent, 1)
        for step in (event["step"] for event in opening if "step" in event and event["step"]["type"] != "thought"):
            step["signature"] = f"on-{step['type']}"
        return Raw(opening + closing)

    await talk.round(signed)
    talk.messages = through_json(talk.messages)
    await talk.round(Answer("At noon."))
    signatures = [step.get("signature") for step in talk.sent.raw["input"][1:4]]
    assert signatures == ["signature-1", "on-model_output", "on-function_call"]
    assert talk.sent.texts("assistant") == ["Let me look."]


async def test_a_long_google_answer_continues_without_being_stored(talk_to):
    talk = talk_to("google")

    def unfinished(sent):
        opening, closing = talk.server.wire.events(Answer("At", stop="requires_continuation"), sent, 1)
        closing[0]["interaction"]["continuation_token"] = "bW9yZQ=="
        return Raw(opening + closing)

    reply = await talk.round(unfinished, Answer(" noon."))
    assert (reply.stop, reply.message.text) == ("done", "At noon.")
    assert "".join(event.text for event in talk.seen(TextDelta)) == "At noon."
    assert (talk.sent.raw["continuation_token"], talk.sent.raw["store"]) == ("bW9yZQ==", False)


@pytest.mark.parametrize(("provider", "kept"), [("anthropic", []), ("deepseek", ["A table will say."])])
async def test_only_anthropics_thinking_is_stripped_after_the_history_changes(talk_to, provider, kept):
    talk = talk_to(provider)
    await talk.round(SEARCHING)
    talk.messages = list(map(without_bound_reasoning, talk.messages))
    await talk.round(Answer("At noon."))
    assert talk.sent.texts("reasoning") == kept


@pytest.mark.parametrize(
    ("provider", "refusal"),
    [
        ("anthropic", "messages.1.content.0: The block is bound to a different conversation."),
        ("openai", "The encrypted content gAAA... could not be verified."),
        ("google", "Corrupted thought signature."),
    ],
)
async def test_refused_signatures_are_left_out_from_then_on(talk_to, provider, refusal):
    talk = talk_to(provider)
    await talk.round(SEARCHING)
    await talk.round(Failure(400, refusal), SEARCHING)
    await talk.round(Answer("At noon."))
    assert [sent.signatures for sent in talk.server.requests] == [[], ["signature-1"], [], ["signature-2"]]
    talk.server.default = Failure(400, refusal)
    with pytest.raises(ModelError, match="status 400"):
        await talk.round()


async def test_anthropic_caches_the_instructions_and_the_conversation_so_far(talk_to):
    talk = talk_to("anthropic")
    await talk.round(SEARCHING)
    await talk.round(Answer("At noon."))
    raw = talk.sent.raw
    assert "cache_control" in raw["system"][-1] and "cache_control" in raw["messages"][-1]["content"][-1]
    assert json.dumps(raw).count("cache_control") == 2


@pytest.mark.parametrize("provider", PROTOCOLS)
@pytest.mark.parametrize("stop", ["output_ceiling", "filter"])
async def test_an_unfinished_answer_keeps_its_text_and_loses_its_calls(talk_to, provider, stop):
    talk = talk_to(provider)
    reply = await talk.round(Answer("Let me", calls=[Call("web_search", '{"que')], stop=stop))
    assert (reply.stop, reply.message.text, reply.message.calls) == (stop, "Let me", ())
    assert reply.usage.input_tokens


@pytest.mark.parametrize(
    ("provider", "word", "stop"),
    [
        ("anthropic", "pause_turn", "pause"),
        ("anthropic", "a_new_reason", "done"),
        ("google", "budget_exceeded", "output_ceiling"),
        ("zai", "sensitive", "filter"),
        ("local", "eos", "done"),
    ],
)
async def test_each_vendors_stop_reasons_are_typed(talk_to, provider, word, stop):
    assert (await talk_to(provider).round(Answer("So far.", stop=word))).stop == stop


@pytest.mark.parametrize("provider", PROTOCOLS)
@pytest.mark.parametrize("arguments", ['{"query": "tid', "[1, 2]", "tides"])
async def test_malformed_arguments_arrive_as_written_and_the_conversation_goes_on(talk_to, provider, arguments):
    talk = talk_to(provider)
    reply = await talk.round(Answer(calls=[Call("web_search", arguments), Call("web_search", "")]))
    assert [call.arguments for call in reply.message.calls] == [arguments, "{}"]
    assert (await talk.round(Answer("Sorry."))).stop == "done"


@pytest.mark.parametrize("provider", PROTOCOLS)
async def test_empty_and_ill_formed_messages_do_not_break_later_rounds(talk_to, provider):
    talk = talk_to(provider)
    await talk.round(Answer(reasoning="Out of room", stop="output_ceiling"))
    talk.messages.append(UserMessage("Go on."))
    await talk.round(Answer())
    call = ToolCall("functions.web_search:0", "web_search")
    talk.messages += [UserMessage("caf\udce9"), AssistantMessage((Reasoning("Hm."), Text("\n"), call), "kimi")]
    talk.messages.append(ToolResult(call.id, call.name, "", failed=True))
    await talk.round(Answer("Sorry."))
    assert "\n\n".join(talk.sent.texts("user")) == "When is high tide?\n\nGo on.\n\ncaf\ufffd"
    assert [each for each in talk.sent.items if each[0] != "user"] == [("call", "web_search {}"), ("result", "(empty)")]
    assert (call.id in json.dumps(talk.sent.raw)) == (provider == "local")


def with_picture(talk):
    calls = (ToolCall("call_a", "web_fetch"), ToolCall("call_b", "web_fetch"))
    talk.messages += [AssistantMessage(calls), ToolResult("call_a", "web_fetch", "A chart.", images=(PICTURE,))]
    talk.messages += [ToolResult("call_b", "web_fetch", "A page.")]
    return talk


@pytest.mark.parametrize("provider", PROTOCOLS)
async def test_an_image_in_a_result_reaches_the_model(talk_to, provider):
    talk = with_picture(talk_to(provider))
    await talk.round(Answer("A chart."))
    [image] = talk.sent.texts("image")
    assert PICTURE.base64 in image and talk.sent.texts("result") == ["A chart.", "A page."]
    if provider == "local":
        assert [each["role"] for each in talk.sent.raw["messages"][-3:]] == ["tool", "tool", "user"]


@pytest.mark.parametrize(
    ("provider", "steps"), [("deepseek", []), ("local", [Failure(500, "image input is not supported - hint: mmproj")])]
)
async def test_a_model_that_takes_no_images_is_told_of_one(talk_to, provider, steps):
    talk = with_picture(talk_to(provider))
    await talk.round(*steps, Answer("I cannot see it."))
    assert not talk.sent.texts("image") and "image was left out" in talk.sent.texts("result")[0]


@pytest.mark.parametrize(
    ("provider", "limit", "effort"),
    [
        ("anthropic", '"max_tokens": 5000', '"effort": "low"'),
        ("openai", '"max_output_tokens": 5000', '"effort": "low"'),
        ("xai", '"max_output_tokens": 5000', '"effort": "low"'),
        ("google", '"max_output_tokens": 5000', '"thinking_level": "low"'),
        ("deepseek", '"max_tokens": 5000', '"reasoning_effort": "low"'),
        ("minimax", '"max_completion_tokens": 5000', '"reasoning_split": true'),
        ("mimo", '"max_completion_tokens": 5000', '"thinking": {"type": "enabled"}'),
        ("qwen", '"max_tokens": 5000', '"enable_thinking": true'),
        ("local", '"max_tokens": 5000', '"reasoning_effort": "low"'),
    ],
)
async def test_options_are_sent_in_each_vendors_words(talk_to, provider, limit, effort):
    talk = talk_to(provider, max_output_tokens=5000, reasoning="low")
    await talk.round(Answer("At noon."))
    assert limit in json.dumps(talk.sent.raw) and effort in json.dumps(talk.sent.raw)


@pytest.mark.parametrize("provider", VENDORS)
@pytest.mark.parametrize("name", [None, "a-newer-model"])
async def test_reasoning_can_be_turned_off_for_any_model_without_a_warning(talk_to, provider, name):
    assert (await talk_to(provider, name, reasoning="off").round(Answer("At noon."))).stop == "done"


async def test_a_known_model_has_a_window_and_a_price_and_a_setting_overrides_the_window(talk_to):
    talk, narrowed = talk_to("anthropic"), talk_to("anthropic", context_window=9000)
    assert (await talk.round(Answer("At noon."))).usage.cost_dollars > 0
    narrowed.model.warm_up()
    assert talk.model.context_window >= 200_000 and narrowed.model.context_window == 9000


async def test_a_fault_in_the_listener_is_not_blamed_on_the_vendor(talk_to):
    talk = talk_to("local")
    talk.server.script(Answer("At noon."))
    with pytest.raises(ZeroDivisionError):
        await talk.model.reply("", talk.messages, on_event=lambda event: 1 / 0)


BLOCKS = [{"type": "text", "text": "Looking."}, {"type": "tool_use", "id": "c1", "name": "read", "input": {"a": 1}}]
SAID = {"type": "message", "id": "m1", "role": "assistant", "content": [{"type": "output_text", "text": "Looking."}]}
CALLED = {"type": "function_call", "call_id": "c1", "name": "read", "arguments": '{"a":1}'}
RESPONSE = {"object": "response", "id": "r1", "status": "completed", "output": [SAID, CALLED]}
COMPLETED = {"type": "response.completed", "response": RESPONSE}
DONE_ITEMS = [{"type": "response.output_item.done", "item": item} for item in (SAID, CALLED)]
WITHOUT_ITEM_ID = [
    {"type": "response.output_text.delta", "item_id": "m1", "delta": "Looking."},
    {"type": "response.output_item.added", "item": {**CALLED, "arguments": ""}},
    {"type": "response.function_call_arguments.delta", "item_id": "c1", "delta": CALLED["arguments"]},
]


@pytest.mark.parametrize(
    ("provider", "events"),
    [
        ("anthropic", [json.dumps({"type": "message", "content": BLOCKS, "stop_reason": "tool_use"})]),
        ("openai", [json.dumps(RESPONSE)]),
        ("openai", [COMPLETED]),
        ("openai", [*DONE_ITEMS, {**COMPLETED, "response": {**RESPONSE, "output": []}}]),
        ("openai", [*WITHOUT_ITEM_ID, *DONE_ITEMS, COMPLETED]),
    ],
)
async def test_a_gateway_that_streams_little_or_nothing_loses_no_text_or_call(talk_to, provider, events):
    talk = talk_to(provider)
    reply = await talk.round(Raw(events))
    assert [(call.id, json.loads(call.arguments)) for call in reply.message.calls] == [("c1", {"a": 1})]
    assert reply.message.text == "".join(each.text for each in talk.seen(TextDelta)) == "Looking."
