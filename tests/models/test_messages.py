import json

import pytest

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
