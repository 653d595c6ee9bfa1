"""Our requests and the fixtures, checked against the types of the vendors' own SDKs."""

import pytest
from pydantic import TypeAdapter

from tests.support import services as wire
from tests.support.services import HITS

URL = "https://a.test/tea"


def require_kept(ours, theirs):
    """Validation drops a field that the type does not know, so each of ours must have come through."""
    if isinstance(ours, dict):
        for name, value in ours.items():
            require_kept(value, theirs[name])
    elif isinstance(ours, list):
        for one, other in zip(ours, theirs, strict=True):  # an Iterable is validated only as it is read
            require_kept(one, other)
    else:
        assert ours == theirs


def require_declared(model):
    """The SDKs' reply types keep unknown fields, and set them apart."""
    if isinstance(model, list):
        for each in model:
            require_declared(each)
    elif hasattr(type(model), "model_fields"):
        assert not model.model_extra
        assert not type(model).__name__.startswith("Unknown")
        for value in vars(model).values():
            require_declared(value)


@pytest.fixture
def requests_to(service, web_for):
    async def run(name):
        web = web_for(server := service(name), fetch={"source": "hosted"}, search={"language": "de-DE"})
        await web.search("tea", include_domains="a.test")
        await web.search("tea", exclude_domains="a.test", recency="day")
        await web.fetch(URL)
        return [each.json for each in server.requests]

    return run


async def test_anthropic(requests_to):
    from anthropic.types import Message, WebFetchTool20250910Param, WebSearchTool20250305Param
    from anthropic.types.message_create_params import MessageCreateParamsNonStreaming

    tools = TypeAdapter(WebSearchTool20250305Param | WebFetchTool20250910Param)
    for body in await requests_to("anthropic"):
        assert body.keys() <= MessageCreateParamsNonStreaming.__annotations__.keys()
        require_kept(body["tools"][0], tools.validate_python(body["tools"][0]))
    for reply in (wire.anthropic_reply(HITS), wire.anthropic_page(URL, "Tea."), wire.anthropic_page(URL, b"%PDF")):
        require_declared(Message.model_validate(reply))


async def test_openai(requests_to):
    from openai.types.responses import Response, ResponseIncludable, WebSearchToolParam
    from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming

    for body in await requests_to("openai"):
        assert body.keys() <= ResponseCreateParamsNonStreaming.__annotations__.keys()
        TypeAdapter(list[ResponseIncludable]).validate_python(body.get("include", []))
        require_kept(body["tools"][0], TypeAdapter(WebSearchToolParam).validate_python(body["tools"][0]))
    for reply in (wire.openai_reply(HITS), wire.openai_page(URL, "Tea.")):
        require_declared(Response.model_validate(reply))


async def test_google(requests_to):
    from google.genai._gaos.types.interactions import CreateModelInteraction, Interaction

    for body in await requests_to("google"):
        request = CreateModelInteraction.model_validate(body)
        require_declared(request)
        require_kept(body, request.model_dump(by_alias=True))
    for reply in (wire.google_reply(HITS), wire.google_page(URL, "Tea.")):
        interaction = Interaction.model_validate(reply)
        require_declared(interaction)
        require_kept(reply, interaction.model_dump(by_alias=True))
