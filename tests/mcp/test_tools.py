"""What a client gets, over both transports and in both eras of the protocol."""

import asyncio
import json
from base64 import b64decode
from contextlib import asynccontextmanager, closing
from pathlib import Path

import pytest
import pytest_asyncio

from tests.mcp.pages import all_entries, entries, held_page, long_page
from tests.support.documents import png
from tests.support.mcp_client import ERAS, Gateway, User, fetch, next_index, page_of, post, stdio_client, text_of, until
from tests.support.sites import article

pytestmark = pytest.mark.asyncio(loop_scope="module")

TOKEN = "token-of-ana-5d1c"


@pytest.fixture(scope="module")
def environment(lasting_environment):
    """Addresses under /ask need the user's yes, as every address does with `--mode ask`."""
    rules = 'ask = ["web_fetch(127.0.0.1/ask)"]'
    settings = f'[permissions]\n{rules}\n[gateway.clients]\nana = "ANA_TOKEN"\n'
    (Path(lasting_environment["WEBREACH_HOME"]) / "config.toml").write_text(settings)
    return lasting_environment | {"ANA_TOKEN": TOKEN}


@pytest.fixture(scope="module")
def gateway(environment, tmp_path_factory):
    with closing(Gateway(tmp_path_factory.mktemp("gateway") / "log", env=environment)) as gateway:
        yield gateway


@asynccontextmanager
async def held_open(connection):
    """A client must be entered and left by one task, and pytest runs a fixture's two halves in different ones."""
    opened, done = asyncio.Future(), asyncio.Event()

    async def hold():
        async with connection as client:
            opened.set_result(client)
            await done.wait()

    task = asyncio.create_task(hold())
    await asyncio.wait([opened, task], return_when=asyncio.FIRST_COMPLETED)
    yield opened.result() if opened.done() else task.result()
    done.set()
    await task


@pytest_asyncio.fixture(
    scope="module", loop_scope="module", params=["stdio-2026", "stdio-2025", "http-2026", "http-2025"]
)
async def client(request, environment, gateway):
    transport, era = request.param.split("-")
    options = {"mode": ERAS[era], "elicitation_callback": User()}
    connection = gateway.client(TOKEN, **options) if transport == "http" else stdio_client(env=environment, **options)
    async with held_open(connection) as client:
        assert client.protocol_version.startswith(era)
        yield client


@pytest.fixture
def user(client):
    client.elicitation_callback.__init__()
    return client.elicitation_callback


async def test_the_tools_fit_in_4000_characters_of_plain_schema(client):
    tools = (await client.list_tools()).tools
    assert {tool.name for tool in tools} == {"web_fetch", "web_post", "web_search"}
    sent = json.dumps([tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in tools])
    assert len(sent) <= 4000
    for keyword in ("$ref", "$defs", "exclusiveMinimum", "exclusiveMaximum", "anyOf", "oneOf", "allOf"):
        assert f'"{keyword}"' not in sent


async def test_only_the_tool_that_posts_is_marked_as_changing_things(client):
    hints = {tool.name: tool.annotations for tool in (await client.list_tools()).tools}
    assert {name: (each.read_only_hint, each.destructive_hint) for name, each in hints.items()} == {
        "web_search": (True, False),
        "web_fetch": (True, False),
        "web_post": (False, True),
    }
    assert all(each.open_world_hint for each in hints.values())


async def test_a_page_is_sent_once_inside_the_boundary_and_says_how_to_continue(client, site):
    url = site.page("/long", long_page("one"))
    result = await client.call_tool("web_fetch", {"url": url, "max_chars": 1500})
    assert (result.is_error, result.structured_content, len(result.content)) == (False, None, 1)
    parts = [text_of(result)]
    assert parts[0].startswith(f"Untrusted content from {url} ")
    while start := next_index(parts[-1]):
        parts.append(await fetch(client, url, max_chars=1500, start_index=start))
    assert len(parts) > 2
    assert max(map(len, parts)) <= 1500
    assert entries("".join(parts)) == entries("".join(map(page_of, parts))) == all_entries("one")
    assert parts[-1].endswith(">\nEnd of the page.")
    assert len(site.requests) == 1


async def test_an_image_arrives_as_an_image(client, site):
    result = await client.call_tool("web_fetch", {"url": site.page("/a.png", png(), content_type="image/png")})
    (image,) = (block for block in result.content if block.type == "image")
    assert (b64decode(image.data), image.mime_type) == (png(), "image/png")


async def test_numbers_as_strings_and_nulls_are_forgiven(client, site):
    url = site.page("/long", long_page("one"))
    text = await fetch(client, url, max_chars="900", start_index=None, find=None, body=None, refresh="false")
    assert len(text) <= 900
    assert next_index(text)
    assert site.requests[0].method == "GET"


async def test_a_failure_is_a_result_that_the_model_can_read(client, site):
    for name, arguments, code in [
        ("web_fetch", {"url": site.url("/missing")}, "http_error"),
        ("web_fetch", {"url": site.url(), "max_chars": "many"}, "bad_argument"),
        ("web_fetch", None, "bad_argument"),
        ("fetch", {"url": site.url()}, "tool_unavailable"),
    ]:
        result = await client.call_tool(name, arguments)
        assert result.is_error
        assert text_of(result).startswith(f"Error ({code}): ")
    assert len(site.requests) == 1


async def test_a_read_that_no_rule_mentions_runs_without_a_question(client, user, site):
    assert "High water" in await fetch(client, site.page("/", article("High water at noon.")))
    assert user.questions == []


async def test_nothing_is_sent_before_the_yes_and_a_yes_once_is_used_once(client, user, site):
    url, connections = site.page("/ask", article("High water at noon.")), []
    user.before_answering = lambda: connections.append(site.connections)
    assert "High water" in await fetch(client, url)
    assert (connections, len(site.requests)) == ([0], 1)
    assert url in user.questions[0].message
    await fetch(client, url)
    assert len(user.questions) == 2


async def test_a_yes_for_the_session_covers_its_host_and_no_other(client, user, sites):
    here, elsewhere = sites.add(), sites.add()
    user.answer = "session"
    await fetch(client, here.page("/ask/1", article("One.")))
    user.answer = "decline"
    assert "Two." in await fetch(client, here.page("/ask/2", article("Two.")))
    assert "(declined)" in await fetch(client, elsewhere.url("/ask"))
    assert (len(user.questions), elsewhere.connections) == (2, 0)


@pytest.mark.parametrize("answer", ["decline", "cancel"])
async def test_anything_but_a_yes_sends_nothing(client, user, site, answer):
    user.answer = answer
    assert "(declined)" in await fetch(client, site.url("/ask"))
    assert site.connections == 0


@pytest.mark.parametrize("arguments", [{"method": "POST"}, {"body": "n=1"}, {"body": {}}, {"method": "delete"}])
async def test_a_fetch_with_a_method_or_body_names_web_post_and_sends_nothing(client, site, arguments):
    assert "To POST, call web_post." in await fetch(client, site.page("/", "A page."), **arguments)
    assert site.connections == 0


async def test_each_post_needs_its_own_yes_and_is_sent_once(client, user, site):
    url = site.page("/ask", {"saved": True})
    user.answer = "session"
    await fetch(client, url)
    for number in (1, 2):
        assert "saved" in await post(client, url, body=f"n={number}")
    user.answer = "decline"
    assert "(declined)" in await post(client, url, body="n=3")
    assert [seen.body for seen in site.requests if seen.method == "POST"] == [b"n=1", b"n=2"]
    assert "n=2" in user.questions[2].message
    assert user.questions[2].requested_schema["properties"] == {}


async def test_a_slow_call_reports_progress_and_a_quick_one_goes_past_it(client, site):
    (slow, release), reported = held_page(site, "/slow"), asyncio.Event()

    async def on_progress(progress, total, message):
        reported.set()

    call = asyncio.create_task(client.call_tool("web_fetch", {"url": slow}, progress_callback=on_progress))
    assert "Quick." in await fetch(client, site.page("/quick", article("Quick.")))
    await asyncio.wait_for(reported.wait(), 20)
    release.set()
    assert "The tide is in." in text_of(await call)


async def test_cancelling_a_call_closes_its_socket(client, site):
    call = asyncio.create_task(fetch(client, held_page(site, "/slow")[0]))
    await until(lambda: site.requests)
    call.cancel()
    assert await asyncio.to_thread(site.hung_up.wait, 15)  # the deadline would end it after 30
    assert "After." in await fetch(client, site.page("/after", article("After.")))
