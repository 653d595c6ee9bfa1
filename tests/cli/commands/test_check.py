import json

import pytest

pytestmark = pytest.mark.usefixtures("open_loopback")


def test_check_explains_a_verdict_without_a_request(site, command, monkeypatch):
    monkeypatch.setenv("WEBREACH_PERMISSIONS_DENY", "web_fetch(*.paste.test)")
    allowed, denied, closed = (command("check", url) for url in (site.url(), "a.paste.test", "http://10.0.0.1/"))
    assert (allowed.returncode, f'"web_fetch({site.authority})"' in allowed.stdout, site.connections) == (0, True, 0)
    assert (denied.returncode, "the deny rule web_fetch(*.paste.test)" in denied.stdout) == (3, True)
    assert (closed.returncode, "a private address" in closed.stdout) == (3, True)


def test_an_allow_flag_adds_to_the_users_rules_and_lifts_no_denial(site, command, monkeypatch):
    monkeypatch.setenv("WEBREACH_PERMISSIONS_ALLOW", f"web_fetch({site.authority}/a)")
    monkeypatch.setenv("WEBREACH_PERMISSIONS_DENY", f"web_fetch({site.authority}/b/secret)")
    flags = ("--allow", f"web_fetch({site.authority}/b)", "--json")
    checks = (json.loads(command("check", site.url(path), *flags).stdout) for path in ("/a", "/b", "/c"))
    assert [each["verdicts"]["agent"]["effect"] for each in checks] == ["allow", "allow", "ask"]
    assert (command("fetch", site.url("/b/secret"), *flags).returncode, site.connections) == (3, 0)
