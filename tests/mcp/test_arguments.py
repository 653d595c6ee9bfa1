"""What models really send."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webreach import Settings
from webreach.errors import UsageError
from webreach.tools.schemas import fetch_definition, post_definition, read_arguments

SCHEMA = fetch_definition(Settings()).schema
URL = {"url": "https://example.org/"}


@pytest.mark.parametrize(
    ("name", "sent", "meant"),
    [
        *(("max_chars", sent, 20000) for sent in ("20000", " 20,000 ", "20_000", 20000.0, "20000.0")),
        *(("refresh", sent, True) for sent in ("true", "True", 1, "1")),
        ("refresh", 0, False),
        ("view", " Outline", "outline"),
        ("find", "tides", ["tides"]),
        ("find", 404, ["404"]),
        ("find", '["tides", "ebb"]', ["tides", "ebb"]),
        ("find", ["tides", "", None], ["tides"]),
        *(("find", text, [text]) for text in ("[0]", '{"id": 1}', "null", '["unclosed')),
        *(("headers", sent, ["Accept: a/b"]) for sent in ({"Accept": "a/b"}, '{"Accept": "a/b"}', "Accept: a/b")),
        *(("headers", sent, []) for sent in ("[]", "{}", {}, {"Accept": None})),
    ],
)
def test_another_spelling_of_a_value_means_the_same(name, sent, meant):
    assert read_arguments(URL | {name: sent}, SCHEMA) == URL | {name: meant}


@pytest.mark.parametrize("nothing", [None, "", "null", "None"])
def test_nothing_means_unset(nothing):
    assert read_arguments(URL | dict.fromkeys(("max_chars", "view", "refresh"), nothing), SCHEMA) == URL


def test_a_body_may_be_sent_as_the_json_that_it_is():
    assert read_arguments(URL | {"body": {"q": "é"}}, post_definition(Settings()).schema)["body"] == '{"q": "é"}'


@pytest.mark.parametrize(
    ("name", "sent"),
    [
        ("max_chars", "1,5"),
        ("max_chars", 1.5),
        ("max_chars", True),
        ("refresh", 2),
        ("view", "all"),
        ("find", {"a": 1}),
        ("find", '["\\ud83d"]'),
        ("body", {"a": "\ud83d"}),
    ],
)
def test_a_value_that_would_have_to_be_guessed_is_refused_by_name(name, sent):
    with pytest.raises(UsageError, match=name):
        read_arguments(URL | {name: sent}, SCHEMA)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=5,
)


@given(st.sampled_from(list(SCHEMA["properties"])), JSON)
def test_any_value_is_refused_or_comes_out_as_its_schema_says(name, sent):
    kinds = {"string": str, "integer": int, "boolean": bool, "array": list}
    with suppress(UsageError):
        for key, value in read_arguments(URL | {name: sent}, SCHEMA).items():
            assert type(value) is kinds[SCHEMA["properties"][key]["type"]]
            assert not isinstance(value, list) or all(isinstance(entry, str) for entry in value)
