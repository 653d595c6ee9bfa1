"""The gateway's Host, Origin and token checks, and the settings that it will not start with."""

import pytest

from webreach import Settings
from webreach.cli.main import main
from webreach.errors import BadSettings
from webreach.mcp.gateway.auth import Access, Bearer

TEAM, ANA = "token-of-the-team", "token-of-ana-5d1c"


def access(bound_to="127.0.0.1", **gateway):
    return Access(Settings(gateway=gateway).gateway, bound_to)


@pytest.mark.parametrize("address", ["0.0.0.0", "::", "192.0.2.7", "mcp.example.org", "127.0.0.1.example.org", ""])
def test_no_address_but_loopback_is_served_without_a_token(address):
    with pytest.raises(BadSettings, match="needs a bearer token in WEBREACH_TOKEN"):
        access(address)


def test_a_proxied_name_needs_a_token_too(command, monkeypatch):
    monkeypatch.setenv("WEBREACH_GATEWAY_ALLOWED_HOSTS", "mcp.example.org")
    done = command("mcp", "--http", "--port", 0)
    assert (done.returncode, done.stdout) == (2, "")
    assert "Serving as mcp.example.org needs a bearer token" in done.stderr


@pytest.mark.parametrize("token", ["", " ", "short", "two words here", "naïve-token-123"])
def test_a_token_that_did_not_arrive_whole_stops_start_up_even_on_loopback(monkeypatch, token):
    monkeypatch.setenv("WEBREACH_TOKEN", token)
    with pytest.raises(BadSettings, match="WEBREACH_TOKEN must hold a token"):
        access()


def test_a_variable_that_the_settings_name_must_be_set():
    with pytest.raises(BadSettings, match="OUR_TOKEN must hold"):
        access(token_env="OUR_TOKEN")
    with pytest.raises(BadSettings, match=r"gateway\.clients\.ana must hold") as refusal:
        access(clients={"ana": "pasted_the_token_itself"})
    assert "pasted" not in str(refusal.value)


def test_two_clients_cannot_have_one_token(monkeypatch):
    monkeypatch.setenv("WEBREACH_TOKEN", TEAM)
    with pytest.raises(BadSettings, match="Give each its own"):
        access(clients={"ana": "WEBREACH_TOKEN"})


def test_only_a_whole_token_is_accepted(monkeypatch):
    monkeypatch.setenv("WEBREACH_TOKEN", TEAM + "\n")
    monkeypatch.setenv("ANA_TOKEN", ANA)
    bearer_of = access(clients={"ana": "ANA_TOKEN"}).bearer_of
    assert (bearer_of(f"Bearer {TEAM}"), bearer_of(f"bearer {ANA}")) == (Bearer(None), Bearer("ana"))
    for header in (
        "",
        "Bearer",
        "Bearer ",
        TEAM,
        f"Basic {TEAM}",
        f"Bearer {TEAM[:-1]}",
        f"Bearer {TEAM}x",
        "Bearer é",
    ):
        assert bearer_of(header) is None


def test_a_host_is_loopback_a_listed_name_or_off_loopback_an_address(monkeypatch):
    monkeypatch.setenv("WEBREACH_TOKEN", TEAM)
    local, public = (access(address, allowed_hosts=["MCP.example.org"]) for address in ("127.0.0.1", "0.0.0.0"))
    for host in ("localhost:8000", "127.0.0.1", "[::1]:8000", "mcp.example.org", "MCP.example.org.:443"):
        assert local.accepts_host(host) and public.accepts_host(host)
    for host in ("", "other.example", "localhost.other.example", "localhost:80@other.example", "127.0.0.1.example"):
        assert not local.accepts_host(host) and not public.accepts_host(host)
    assert (local.accepts_host("192.0.2.7:8000"), public.accepts_host("192.0.2.7:8000")) == (False, True)


def test_an_origin_is_listed_or_on_loopback_a_local_page(monkeypatch):
    monkeypatch.setenv("WEBREACH_TOKEN", TEAM)
    local, public = (access(address, allowed_origins=["https://app.example"]) for address in ("127.0.0.1", "0.0.0.0"))
    assert local.accepts_origin("https://app.example") and public.accepts_origin("https://APP.example")
    assert local.accepts_origin("http://localhost:6274") and not public.accepts_origin("http://localhost:6274")
    for origin in ("null", "", "http://app.example", "https://app.example:8443", "http://localhost.other.example"):
        assert not local.accepts_origin(origin)


def test_a_port_without_http_is_a_mistake(capsys):
    assert main(["mcp", "--port", "8000"]) == 2
    assert "go with --http" in capsys.readouterr().err
