import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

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
)
from webreach.services.sse import EventReader

STORED = [
    ('{"role": "user", "text": "Hello."}', UserMessage("Hello.")),
    (
        '{"role": "assistant", "provider": "openai", "model": "m", "parts": ['
        '{"type": "reasoning", "text": "", "echo": {"id": "rs_1", "signature": "s"}}, {"type": "text", "text": "Hm."}, '
        '{"type": "call", "id": "c", "name": "read", "arguments": "{"}]}',
        AssistantMessage(
            (Reasoning("", {"id": "rs_1", "signature": "s"}), Text("Hm."), ToolCall("c", "read", "{")), "openai", "m"
        ),
    ),
    (
        '{"role": "tool", "call_id": "c", "name": "read", "text": "No.", "failed": true, '
        '"images": [{"media_type": "image/png", "base64": "AA=="}]}',
        ToolResult("c", "read", "No.", True, (Image("image/png", "AA=="),)),
    ),
]


@pytest.mark.parametrize(("line", "message"), STORED)
def test_the_stored_form_never_changes(line, message):
    assert json.dumps(to_json(message)) == line
    assert from_json(json.loads(line) | {"added_later": 1}) == message


@pytest.mark.parametrize("line", [line for line, _ in STORED])
def test_a_message_with_any_field_damaged_is_refused(line):
    data = json.loads(line)
    for key in data:
        for damage in (None, [7]):
            with pytest.raises(ValueError, match="not a"):
                from_json(data | {key: damage})


@given(
    st.lists(st.text(), max_size=4),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.integers(1, 40),
    st.sampled_from([None, 1]),
)
def test_events_read_the_same_wherever_the_bytes_are_split(texts, newline, size, indent):
    events = [{"text": text} for text in texts]
    frames = (json.dumps(event, ensure_ascii=False, indent=indent).split("\n") for event in events)
    wire = "".join("".join(f"data: {line}{newline}" for line in frame) + newline for frame in frames).encode()
    reader = EventReader()
    read = [event for start in range(0, len(wire), size) for event in reader.feed(wire[start : start + size])]
    assert [*read, *reader.close()] == events
