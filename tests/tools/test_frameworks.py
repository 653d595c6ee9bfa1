import inspect
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import documents, services
from tests.support.sites import article
from webreach import Settings
from webreach.tools.frameworks import Tools

EXAMPLES = Path(__file__).parents[2] / "examples"
ANSWER = "It turns at noon."


def messages_reply(arguments):
    call = {"type": "tool_use", "id": "toolu_1", "name": "web_fetch", "input": arguments}
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "test",
        "content": [call if arguments else {"type": "text", "text": ANSWER}],
        "stop_reason": "tool_use" if arguments else "end_turn",
        "usage": {"input_tokens": 1, "output_tokens": 1},
    }


def responses_reply(arguments):
    call = {"type": "function_call", "id": "fc_1", "call_id": "c1", "name": "web_fetch"}
    text = [{"type": "output_text", "text": ANSWER, "annotations": []}]
    said = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": text}
    output = call | {"arguments": json.dumps(arguments)} if arguments else said
    return {
        "id": "r1",
        "object": "response",
        "created_at": 1,
        "model": "test",
        "status": "completed",
        "output": [output],
    }


def chat_reply(arguments):
    call = {"id": "c1", "type": "function", "function": {"name": "web_fetch", "arguments": json.dumps(arguments)}}
    message = {"role": "assistant", **({"tool_calls": [call]} if arguments else {"content": ANSWER})}
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if arguments else "stop"}
    return {"id": "c", "object": "chat.completion", "created": 1, "model": "test", "choices": [choice]}


@pytest.mark.parametrize(
    ("example", "model"),
    [
        ("anthropic_sdk", "test"),
        ("openai_sdk", "test"),
        ("pydantic_ai_agent", "openai:test"),
        ("langchain_agent", "openai:test"),
    ],
)
def test_each_example_gives_its_model_the_page(sites, site, example, model):
    vendor = sites.add()
    steps = iter([{"url": site.page("/", article("The tide turns at noon.")), "find": "tide turns"}, None])
    for path, reply in {
        "messages": messages_reply,
        "responses": responses_reply,
        "chat/completions": chat_reply,
    }.items():
        vendor.route(f"/v1/{path}", lambda exchange, reply=reply: exchange.reply(reply(next(steps))))
    env = os.environ | {
        "ANTHROPIC_BASE_URL": vendor.origin,
        "OPENAI_BASE_URL": vendor.url("/v1"),
        "ANTHROPIC_API_KEY": "test",
        "OPENAI_API_KEY": "test",
        "WEBREACH_FETCH_ALLOW_PRIVATE": site.authority,
    }
    line = [sys.executable, EXAMPLES / f"{example}.py", model, "When does the tide turn?"]
    done = subprocess.run(line, env=env, capture_output=True, text=True, timeout=100, check=False)
    assert done.stdout.strip() == ANSWER, done.stderr
    first, second = (each.body.decode() for each in vendor.requests)
    assert all(words in first for words in ("web_search", "web_fetch", "Offset to read from"))
    assert all(words in second for words in ("Untrusted content", "The tide turns at noon."))


def test_through_langchain_a_body_for_web_fetch_is_not_dropped_for_a_get(sites, site):
    vendor, steps = sites.add(), iter([{"url": site.url(), "body": "a=1"}, None])
    for path, reply in {"responses": responses_reply, "chat/completions": chat_reply}.items():
        vendor.route(f"/v1/{path}", lambda exchange, reply=reply: exchange.reply(reply(next(steps))))
    env = {"OPENAI_BASE_URL": vendor.url("/v1"), "OPENAI_API_KEY": "test", "WEBREACH_FETCH_ALLOW_PRIVATE": "127.0.0.1"}
    line = [sys.executable, EXAMPLES / "langchain_agent.py", "openai:test", "Post it."]
    subprocess.run(line, env=os.environ | env, capture_output=True, timeout=100, check=True)
    assert (b"To POST, call web_post" in vendor.requests[1].body, site.connections) == (True, 0)


@pytest.fixture
async def tools():
    async with Tools(Settings.load({"fetch": {"allow_private": ["127.0.0.1"]}})) as tools:
        yield tools


async def test_a_get_runs_and_a_post_needs_a_yes(site, tools):
    assert "A page." in await tools.web_fetch(site.page("/", "A page."))
    assert f"web_post({site.authority})" in await tools.web_post(site.url(), body="x")
    assert "call web_post" in await tools.web_fetch(site.url(), body="x")
    assert [each.method for each in site.requests] == ["GET"]


async def test_each_vendors_request_gets_a_result_of_its_own_type(site, tools):
    from anthropic.types import ToolResultBlockParam
    from openai.types.chat import ChatCompletionToolMessageParam
    from openai.types.responses.response_input_param import FunctionCallOutput
    from pydantic import TypeAdapter

    picture = {"url": site.page("/chart", documents.png(), content_type="image/png")}
    block = await tools.run(messages_reply(picture)["content"][0])
    checked = TypeAdapter(ToolResultBlockParam)
    assert [each["type"] for each in checked.validate_python(block)["content"]] == ["text", "image"]
    item = TypeAdapter(FunctionCallOutput).validate_python(await tools.run(responses_reply(picture)["output"][0]))
    assert item["output"][1]["image_url"].startswith("data:image/png;base64,")
    missing = {"url": site.url("/missing")}
    message = await tools.run(chat_reply(missing)["choices"][0]["message"]["tool_calls"][0])
    assert "HTTP 404" in TypeAdapter(ChatCompletionToolMessageParam).validate_python(message)["content"]
    assert (await tools.run(messages_reply(missing)["content"][0]))["is_error"]


async def test_a_strict_definition_requires_everything_and_its_nulls_are_understood(site, tools):
    schema = tools.for_openai("chat", strict=True)[1]["function"]["parameters"]
    assert (schema["required"], schema["additionalProperties"]) == (list(schema["properties"]), False)
    arguments = dict.fromkeys(schema["properties"]) | {"url": site.page("/", "A page.")}
    assert "A page." in (await tools.run(responses_reply(arguments)["output"][0]))["output"]


@pytest.mark.parametrize("tables", [{}, {"fetch": {"allow_post": False}}, {"search": {"enabled": False}}])
def test_the_functions_offer_exactly_what_the_definitions_do(tables):
    tools = Tools(Settings.load(tables))
    assert {each.__name__: list(inspect.signature(each).parameters) for each in tools.functions} == {
        each["name"]: list(each["input_schema"]["properties"]) for each in tools.for_anthropic()
    }


async def test_the_users_words_and_a_searchs_results_count_as_seen(sites, site):
    given, listed = site.page("/given", "Given."), site.page("/listed", "Listed.")
    search = services.serve(sites.add(), "searxng", [services.Hit("Tides", listed)])
    fetch = {"allow_private": ["127.0.0.1"], "only_seen_urls": True}
    async with Tools(Settings.load(search.settings | {"fetch": fetch})) as tools:
        for url in (given, listed):
            assert "url_not_seen" in await tools.web_fetch(url)
        assert site.connections == 0
        tools.saw(f"Please read {given}.")
        assert listed in await tools.web_search("tides")
        assert "Given." in await tools.web_fetch(given)
        assert "Listed." in await tools.web_fetch(listed)
