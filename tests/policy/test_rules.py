import pytest
from hypothesis import given
from hypothesis import strategies as st

from webreach.policy.calls import WebCall
from webreach.policy.destination import parse_url
from webreach.policy.hosts import parse_pattern
from webreach.policy.rules import EFFECTS, Mode, Rules, decide, parse_rule


def call(url, tool="web_fetch"):
    return WebCall(tool, parse_url(url))


@pytest.mark.parametrize(
    ("pattern", "url", "permits", "catches"),
    [
        ("docs.rs", "https://docs.rs/x", True, True),
        ("docs.rs", "http://WWW.docs.rs./x", True, True),
        ("www.Docs.rs.", "https://docs.rs/", True, True),
        ("docs.rs", "https://docs.rs.evil.example/", False, False),
        ("docs.rs", "https://evildocs.rs/", False, False),
        ("docs.rs", "https://a.docs.rs/", False, False),
        ("docs.rs", "https://docs.rs:8443/", False, True),
        ("docs.rs:8443", "https://docs.rs:8443/", True, True),
        ("docs.rs:8443", "https://docs.rs/", False, False),
        ("*.python.org", "https://a.b.python.org/", True, True),
        ("*.python.org", "https://www.python.org/", True, True),
        ("*.python.org", "https://python.org/", False, False),
        ("bücher.example", "https://xn--bcher-kva.example/", True, True),
        ("8.8.8.8", "http://0x08080808/", True, True),
        ("*", "https://any.example:8443/", True, True),
        ("nixos.org/manual", "https://nixos.org/manual", True, True),
        ("nixos.org/manual/", "https://nixos.org/%6danual/nix?x=1", True, True),
        ("nixos.org/manual/*", "https://nixos.org/manual/a%2Fb", True, True),
        ("nixos.org/manual", "https://nixos.org/manuals", False, False),
        ("nixos.org/manual", "https://nixos.org/manual/../admin", False, False),
        ("nixos.org/manual", "https://nixos.org/?/manual", False, False),
        # Servers disagree about these, so they are never allowed and always denied.
        ("nixos.org/manual", "https://nixos.org/manual/..%2fadmin", False, True),
        ("nixos.org/manual", "https://nixos.org/manual/..%255cadmin", False, True),
        ("nixos.org/manual", "https://nixos.org/manual/..;/admin", False, True),
        ("nixos.org/manual", "https://nixos.org/x/..%2fmanual", False, True),
        ("nixos.org/manual", "https://nixos.org/manual%3Fx", False, True),
        ("nixos.org/manual", "https://nixos.org/manual%00", False, True),
        ("nixos.org/manual", "https://nixos.org//manual", False, True),
        ("nixos.org/manual", "https://nixos.org/Manual;v=1/x", False, True),
    ],
)
def test_a_pattern_is_narrow_when_it_opens_and_wide_when_it_guards(pattern, url, permits, catches):
    parsed, to = parse_pattern(pattern), parse_url(url)
    assert (parsed.permits(to), parsed.catches(to)) == (permits, catches)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "web_fetch()",
        "web_fetch(docs.rs",
        "webfetch(docs.rs)",
        "web_fetch(https://docs.rs)",
        "web_fetch(*docs.rs)",
        "web_fetch(docs.*)",
        "web_fetch(.docs.rs)",
        "web_fetch(a.test, b.test)",
        "web_fetch(a.test,b.test)",
        "web_fetch(domain:docs.rs)",
        "web_fetch(docs.rs:70000)",
        "web_fetch(u@docs.rs)",
        "web_fetch(8.8.0.0/16)",
        "web_fetch(docs.rs/a?b)",
    ],
)
def test_a_malformed_rule_is_an_error_rather_than_a_rule_that_never_matches(text):
    with pytest.raises(ValueError, match=r"is not a|names no tool|has a scheme"):
        parse_rule(text, "deny")


@pytest.mark.parametrize(
    ("mode", "read", "post"),
    [
        (Mode.CALLER, "allow", "allow"),
        (Mode.HOST, "allow", "ask"),
        (Mode.ASK, "ask", "ask"),
        (Mode.ALLOW_EDITS, "ask", "ask"),
        (Mode.FULL_ACCESS, "allow", "allow"),
    ],
)
def test_the_mode_speaks_when_no_rule_does(mode, read, post):
    for tool, effect in (("web_fetch", read), ("web_search", read), ("web_post", post)):
        decision = decide(call("https://a.test/", tool), Rules(), mode)
        assert (decision.effect, decision.because) == (effect, mode)


def test_deny_beats_ask_beats_allow_and_the_decision_names_its_rule():
    rules = Rules(allow=["web_fetch(*)"], ask=["web_fetch(*.a.test)"], deny=["web_fetch(x.a.test)"])
    reasons = [decide(call(f"https://{host}/"), rules, Mode.ASK).reason for host in ("x.a.test", "y.a.test", "b.test")]
    assert reasons == [
        "the deny rule web_fetch(x.a.test)",
        "the ask rule web_fetch(*.a.test)",
        "the allow rule web_fetch(*)",
    ]


def test_leave_to_read_is_not_leave_to_post_but_a_ban_on_reading_is_a_ban_on_posting():
    post = call("https://a.test/", "web_post")
    assert decide(post, Rules(allow=["web_fetch(a.test)"]), Mode.ASK, {"web_fetch(a.test)"}).effect == "ask"
    assert decide(post, Rules(allow=["web_post(a.test)"]), Mode.ASK).effect == "allow"
    assert decide(post, Rules(allow=["web_post(a.test)"], deny=["web_fetch(a.test)"]), Mode.ASK).effect == "deny"


def test_a_grant_answers_a_question_but_never_lifts_a_deny():
    grants = {"web_fetch(a.test)"}
    assert decide(call("https://www.a.test/x"), Rules(), Mode.ASK, grants).effect == "allow"
    assert decide(call("https://a.test:8443/"), Rules(), Mode.ASK, grants).effect == "ask"
    assert decide(call("https://a.test/x"), Rules(deny=["web_fetch(a.test/x)"]), Mode.ASK, grants).effect == "deny"


HOSTS = st.sampled_from(["a.test", "b.a.test", "c.b.a.test", "ab.test", "bücher.test", "www.www.a.test"])
PATHS = st.sampled_from(["", "/docs", "/docs/api", "/admin"])
PORTS = st.sampled_from(["", ":443", ":8443"])
PATTERNS = st.just("*") | st.tuples(st.sampled_from(["", "*.", "www."]), HOSTS, PORTS, PATHS).map("".join)
TOOLS = st.sampled_from(["web_fetch", "web_post", "web_search"])
RULE = st.builds("{}({})".format, TOOLS, PATTERNS)
RULES = st.fixed_dictionaries({effect: st.lists(RULE, max_size=4) for effect in EFFECTS})
URLS = st.builds("https://{}{}{}".format, HOSTS, PORTS, PATHS)


@given(RULES, st.sampled_from(Mode), TOOLS, HOSTS, PORTS, PATHS, st.randoms(use_true_random=False))
def test_respelling_a_url_never_changes_its_verdict(rules, mode, tool, host, port, path, random):
    def verdict(url):
        return decide(call(url, tool), Rules(**rules), mode).effect

    other_host = random.choice([host, host.upper(), host.encode("idna").decode(), host.replace(".", "。")])
    other_path = "".join(f"%{ord(char):02x}" if char != "/" and random.random() < 0.3 else char for char in path)
    detour, end = random.choice(["", "/.", "/x/..", "/x/%2E%2e"]), random.choice(["", "/", "?a=/admin", "#/docs"])
    respelt = f"HTTPS://{other_host}{random.choice(['', '.', '..'])}{port or ':0443'}{detour}{other_path}{end}"
    assert verdict(respelt) == verdict(f"https://{host}{port}{path}")


@given(RULES, RULE, st.sampled_from(Mode), TOOLS, URLS)
def test_adding_a_deny_rule_never_permits_more(rules, extra, mode, tool, url):
    before = decide(call(url, tool), Rules(**rules), mode).effect
    after = decide(call(url, tool), Rules(**rules | {"deny": [*rules["deny"], extra]}), mode).effect
    assert after == ("deny" if parse_rule(extra, "deny").covers(call(url, tool)) else before)


@given(PATTERNS, PATTERNS, URLS)
def test_a_pattern_that_includes_another_permits_all_that_it_does(outer, inner, url):
    outer, inner, to = parse_pattern(outer), parse_pattern(inner), parse_url(url)
    assert outer.permits(to) or not (outer.includes(inner) and inner.permits(to))


@given(TOOLS, URLS)
def test_the_rule_that_a_refusal_names_does_allow_the_call(tool, url):
    assert decide(call(url, tool), Rules(allow=[call(url, tool).rule]), Mode.ASK).effect == "allow"
