import json

from hypothesis import given
from hypothesis import strategies as st

from webreach.services.sse import EventReader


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
