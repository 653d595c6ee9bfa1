import json

from webreach.tools.toolbox import Toolbox


def entries(command, *flags):
    return [json.loads(line) for line in command("log", "--json", *flags).stdout.splitlines()]


async def test_the_log_shows_what_left_what_did_not_and_why(sites, make_web, command, home, monkeypatch):
    monkeypatch.setenv("EXA_API_KEY", "exa-0123456789")
    docs, paste = sites["docs.test"], sites["paste.test"]
    url = docs.redirect("/old", docs.page("/new", "A page."))
    web = make_web(mode="host", permissions={"deny": ["web_fetch(paste.test)"], "allow": ["web_post(*)"]})
    calls = [
        {"url": url},
        {"url": url},
        {"url": docs.url("/new"), "body": "12345"},
        {"url": docs.redirect("/away", paste.url())},
        {"url": paste.url("/?exa-0123456789")},
        {"url": "https://ann:hunter2@docs.test/\x1b[2J"},
    ]
    for arguments in calls:
        await Toolbox(web).call("web_post" if "body" in arguments else "web_fetch", arguments)
    await web.session(mode="caller").fetch(docs.url("/new?mine"))

    log = entries(command)
    assert [(each["tool"], each["verdict"], each["error"]) for each in log] == [
        ("web_fetch", "sent", None),
        ("web_fetch", "cached", None),
        ("web_post", "sent", None),
        ("web_fetch", "sent", "denied"),
        ("web_fetch", "refused", "secret_in_request"),
        ("web_fetch", "refused", "bad_url"),
    ]
    assert (log[0]["sent"], log[0]["bytes_received"]) == ([url, docs.url("/new")], 7)
    assert (log[2]["why"], log[2]["bytes_sent"]) == ("the allow rule web_post(*)", 5)
    assert log[3]["sent"] == [docs.url("/away")]
    stored = (home / "log.jsonl").read_text()
    assert "exa-0123456789" not in stored
    assert "hunter2" not in stored
    assert (home / "log.jsonl").stat().st_mode & 0o777 == 0o600
    shown = command("log", "--refused").stdout
    assert ("EXA_API_KEY" in shown, "/old" in shown, "\x1b" in shown) == (True, False, False)


async def test_the_log_is_bounded_keeps_the_newest_and_survives_a_torn_line(make_web, command, home):
    tools = Toolbox(make_web(mode="ask", log={"max_bytes": 8192}))
    for n in range(100):
        if n == 98:
            with (home / "log.jsonl").open("a") as file:
                file.write('\n{"v": 1, "tool": "web_')
        await tools.call("web_fetch", {"url": f"https://docs.test/{n}"})
    assert sum(file.stat().st_size for file in home.glob("log*")) <= 8192
    assert [each["destination"][-2:] for each in entries(command, "-n", 3)] == ["97", "98", "99"]


async def test_the_log_can_be_switched_off_and_an_unwritable_one_fails_no_call(site, make_web, home, caplog):
    url = site.page("/", "A page.")
    await make_web(mode="host", log={"enabled": False}).fetch(url)
    assert list(home.iterdir()) == []
    (home / "log.jsonl").mkdir()
    assert (await make_web(mode="host").fetch(url)).status == 200
    assert "cannot be written" in caplog.text
