import unicodedata
from pathlib import PurePosixPath, PureWindowsPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webreach.policy.calls import FileCall
from webreach.policy.files import Location
from webreach.policy.rules import Mode, Rules, decide, parse_rule
from webreach.policy.wildcards import name_matches


def is_denied(pattern, home, name):
    file = Location(home / "work" / name, home / "work" / name, home / "work", home, lambda path: path)
    return decide(FileCall("read", file), Rules(deny=[f"read({pattern})"]), Mode.ASK).effect == "deny"


@pytest.mark.parametrize(
    "pattern",
    [r"keys\**", r".\keys", r"~\work\keys", r"c:\Users\me\work\keys", "C:/Users/*/work/keys", "/Users/**/keys"],
)
def test_a_pattern_may_be_written_as_windows_writes_paths(pattern):
    home = PureWindowsPath("C:/Users/me")
    assert [is_denied(pattern, home, name) for name in ("keys/a.pem", "notes/a.md")] == [True, False]


@pytest.mark.parametrize(
    "pattern", ["*.{pem,key}", '".env"', ".env, .secrets", "!public", "id_?sa", "key[0-9]", "$HOME/.ssh", "%APPDATA%/a"]
)
def test_a_guard_in_a_syntax_that_would_match_nothing_is_refused(pattern):
    with pytest.raises(ValueError, match=r"only \* and \*\* are special"):
        parse_rule(f"read({pattern})", "deny")


@pytest.mark.parametrize("name", ["ΐ", "straße", "été"])
@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_a_guard_holds_in_any_case_and_composition(name, form):
    assert is_denied(name, PurePosixPath("/home/me"), unicodedata.normalize(form, name.upper()))


def slowly_matches(pattern, name):
    if pattern.startswith("*"):
        return any(slowly_matches(pattern[1:], name[at:]) for at in range(len(name) + 1))
    return pattern[:1] == name[:1] and (not pattern or slowly_matches(pattern[1:], name[1:]))


@given(st.text("ab*?[]!-\\\n", max_size=6), st.text("ab?[]", max_size=3))
def test_only_the_star_is_special_in_a_name(pattern, filler):
    for name in (filler, pattern.replace("*", filler)):
        assert name_matches(pattern, name) == slowly_matches(pattern, name)
