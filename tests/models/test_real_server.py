"""Opt-in: set REAL_MODEL_URL to a Chat Completions server, and REAL_MODEL_NAME if it serves several models."""

import json
import os

import pytest

from webreach.config.settings import Settings
from webreach.errors import WindowFull
from webreach.models.interface import Options, TextDelta, ToolSpec
from webreach.models.messages import ToolResult, UserMessage
from webreach.models.vendors import open_model

URL = os.environ.get("REAL_MODEL_URL")
SPEC = "local:" + os.environ.get("REAL_MODEL_NAME", "any")
pytestmark = pytest.mark.skipif(not URL, reason="REAL_MODEL_URL names no server")

SCHEMA = {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]}
TOOLS = [ToolSpec("web_search", "Search the web.", SCHEMA)]


@pytest.fixture
async def real_model():
    models = []

    def make(**options):
        models.append(open_model(SPEC, Settings.load({"providers": {"local": {"base_url": URL}}}), Options(**options)))
        return models[-1]

    yield make
    for model in models:
        await model.aclose()


async def test_a_real_model_calls_a_tool_and_answers_from_its_result(real_model):
    model, events = real_model(max_output_tokens=200), []
    messages = [UserMessage("Search the web for the capital of France.")]
    first = await model.reply("", messages, TOOLS)
    [call] = first.message.calls
    assert call.name == "web_search" and "France" in json.loads(call.arguments)["query"]
    messages += [first.message, ToolResult(call.id, call.name, "The capital of France is Paris.")]
    second = await model.reply("", messages, TOOLS, events.append)
    assert "Paris" in second.message.text
    assert second.message.text == "".join(event.text for event in events if isinstance(event, TextDelta))
    assert second.usage.input_tokens > first.usage.input_tokens > 0 and not second.usage.estimated


async def test_a_real_server_reports_the_output_ceiling_its_window_and_an_overflow(real_model):
    model = real_model(max_output_tokens=3)
    assert (await model.reply("", [UserMessage("Tell me a long story.")])).stop == "output_ceiling"
    if not model.context_window:
        pytest.skip("this server does not list its context window")
    with pytest.raises(WindowFull):
        await model.reply("", [UserMessage("tide table " * model.context_window)])
