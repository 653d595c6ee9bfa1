import json
import socket

import pytest

from tests.fetching.browser.apps import ANYONE, TEXT, app, on_the_browsers_loop, paths
from tests.support.sites import article
from webreach.errors import PermissionNeeded, PrivateAddress
from webreach.fetching.browser import readiness, subrequests

pytestmark = on_the_browsers_loop


def posts(site):
    return [each.path for each in site.requests if each.method != "GET"]


@pytest.fixture
def udp():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.setblocking(False)
        yield listener


@pytest.fixture
def proxy(sites, monkeypatch):
    """Serves every public name, so that a page can be public without leaving loopback."""
    proxy = sites.add()
    monkeypatch.setenv("HTTP_PROXY", proxy.origin)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1,wiki.test")
    return proxy


async def test_no_way_of_asking_reaches_a_port_that_is_not_allowed(sites, site, udp, make_web):
    other = sites.add()
    site.redirect("/bounce", other.url("/"))
    reach = f"fetch('{other.origin}').catch(() => 0); new WebSocket('ws://{other.authority}');"
    site.page("/worker.js", reach + "postMessage(1)", content_type="text/javascript")
    script = """
        const attempts = [
            () => get(OTHER), () => get('/bounce'), () => post(OTHER), () => import(OTHER),
            () => new WebSocket(OTHER.replace('http', 'ws')), () => new EventSource(OTHER),
            () => navigator.sendBeacon(OTHER, 'x'), () => open(OTHER), () => new Worker('/worker.js'),
            () => new SharedWorker('/worker.js'), () => navigator.serviceWorker.register('/worker.js'),
            () => new WebTransport('https://' + UDP).ready, () => get(OTHER, {keepalive: true}),
            () => { const x = new XMLHttpRequest(); x.open('GET', OTHER, false); x.send() },
            async () => {
                const peer = new RTCPeerConnection({iceServers: [{urls: 'stun:' + UDP}]});
                peer.createDataChannel('x');
                await peer.setLocalDescription();
            },
            () => add(`<iframe src=${OTHER}></iframe><iframe src=/bounce></iframe><img src=${OTHER}>
                <iframe sandbox=allow-scripts srcdoc="<script>fetch('${OTHER}')<\\/script>"></iframe>
                <iframe sandbox=allow-scripts srcdoc="<script>
                    const peer = new RTCPeerConnection({iceServers: [{urls: 'stun:${UDP}'}]});
                    peer.createDataChannel('x'); peer.setLocalDescription()<\\/script>"></iframe>
                <object data=${OTHER}></object><video src=${OTHER}></video><link rel=stylesheet href=${OTHER}>
                <link rel=prefetch href=${OTHER}><link rel=preconnect href=${OTHER}>
                <script type=speculationrules>{"prefetch": [{"urls": ["${OTHER}"]}],
                    "prerender": [{"urls": ["${OTHER}"]}]}<\\/script>
                <a id=away target=_blank href=${OTHER} ping=${OTHER}></a>`),
            () => away.click(),
        ];
        for (const attempt of attempts) (async () => attempt())().catch(() => 0);
        await pause(400);
        show(TEXT);
        location = OTHER;
    """
    names = f"const OTHER = '{other.url('/')}', UDP = '127.0.0.1:{udp.getsockname()[1]}', TEXT = '{TEXT}';"
    page = await make_web(fetch={"allow_private": [site.authority]}).fetch(site.page("/", app(names + script)))
    assert TEXT in page.markdown
    assert f"refused (a private address): {other.authority}" in page.notes[1]
    assert "/worker.js" in paths(site)
    assert other.connections == 0
    with pytest.raises(BlockingIOError):
        udp.recv(1)


async def test_the_browser_has_no_network_even_without_interception(site, one_chromium):
    async with one_chromium.context() as context:
        (page,) = context.pages
        with pytest.raises(Exception, match="ERR_PROXY_CONNECTION_FAILED"):
            await page.goto(site.url("/"))
    assert site.connections == 0


async def test_what_reading_does_not_need_is_never_requested(site, tmp_path, make_web):
    (secret := tmp_path / "secret.txt").write_text("From the disk.")
    script = f"""
        add(`<img src=/image><video src=/video autoplay></video><link rel=prefetch href=/prefetch>
            <style>@font-face{{font-family:f;src:url(/font)}} body{{font-family:f;background:url(/paper)}}</style>
            <script type=speculationrules>{{"prefetch": [{{"urls": ["/guess"]}}]}}<\\/script>
            <iframe src={secret.as_uri()}></iframe><a id=save download href=/download></a>`);
        navigator.sendBeacon('/beacon'); new WebSocket('/socket'); open('/popup'); save.click();
        show(await get('{secret.as_uri()}'));
        await pause(200);
        location = '{secret.as_uri()}';
    """
    page = await make_web().fetch(site.page("/", app(script)), view="full")
    assert "unread" in page.markdown
    assert "disk" not in page.markdown
    assert "WebSockets" in page.notes[1]
    assert paths(site) == ["/"]


async def test_rules_decide_which_other_hosts_are_loaded(sites, site, make_web, home):
    hosts = [sites[f"{name}.test"] for name in ("cdn", "denied", "asked", "unlisted")]
    urls = [host.page("/data", "loaded", headers=ANYONE) for host in hosts]
    urls.append(site.redirect("/bounce", urls[1]))
    questions = []
    web = make_web(
        mode="ask",
        ask=lambda question: questions.append(question) or True,
        fetch={"allowed_domains": [each.authority for each in (site, *hosts[:3])]},
        permissions={"deny": ["web_fetch(denied.test)"], "ask": ["web_fetch(asked.test)"]},
    )
    page = await web.fetch(site.page("/", app(f"show(await Promise.all({json.dumps(urls)}.map((u) => get(u))))")))
    assert "loaded,unread,unread,unread,unread" in page.markdown
    assert [host.connections for host in hosts] == [1, 0, 0, 0]
    assert all(each in page.notes[1] for each in ("a deny rule): denied", "an ask rule): asked", "domains): unlisted"))
    assert "denied.test" not in sites.lookups
    assert len(questions) == 1
    assert urls[0] in web.settings.paths.log_file.read_text()


async def test_a_navigation_to_another_host_is_decided_like_a_redirect(sites, site, make_web):
    target = sites["other.test"].page("/", article(TEXT))
    url = site.page("/", app(f"location = '{target}'"))
    with pytest.raises(PermissionNeeded, match=r"other\.test"):
        await make_web(mode="ask", ask=lambda _: True).fetch(url)
    with pytest.raises(PrivateAddress):
        await make_web(fetch={"allow_private": [site.authority]}).fetch(url)
    assert sites["other.test"].connections == 0
    assert (await make_web().fetch(url)).url == target


@pytest.mark.parametrize(
    ("tables", "sent"),
    [
        ({}, True),
        ({"fetch": {"allow_post": False}}, False),
        ({"permissions": {"deny": ["web_post(*)"]}}, False),
        ({"permissions": {"ask": ["web_post(127.0.0.1)"]}}, False),
    ],
)
async def test_a_page_that_the_user_fetches_posts_to_itself_unless_they_said_otherwise(site, make_web, tables, sent):
    site.route("/graphql", lambda exchange: exchange.reply(b"Answer to " + exchange.seen.body))
    script = "await get('/graphql', {method: 'PUT'}); show(await post('/graphql'))"
    page = await make_web(**tables).fetch(site.page("/", app(script)))
    assert ("Answer to query" in page.markdown) is sent
    assert posts(site) == ["/graphql"] * sent


async def test_a_page_writes_to_another_private_host_only_under_a_rule(sites, make_web):
    site, admin = sites["app.harbour.test"], sites["admin.harbour.test"]
    target = admin.page("/wipe", "done", headers=ANYONE)
    script = f"""show(await get('{target}', {{method: 'POST', headers: {{'Content-Type': 'application/json'}}}}));
        add('<form id=form method=post action={target}></form>'); form.submit()"""
    url = site.page("/", app(script))
    assert "unread" in (await make_web().fetch(url)).markdown
    assert admin.connections == 0
    assert "done" in (await make_web(permissions={"allow": [f"web_post({admin.authority})"]}).fetch(url)).markdown
    assert posts(admin) == ["/wipe"]


async def test_a_public_page_posts_within_its_site_and_never_reaches_an_opened_host(sites, site, proxy, make_web):
    opened = [each.page("/", "internal", headers=ANYONE) for each in (site, sites["wiki.test"])]
    proxy.page("/api", "posted", headers=ANYONE)
    script = f"""show(await Promise.all([get('{opened[0]}'), get('{opened[1]}'),
        post('http://api.example.org/api'), post('http://tracker.example.net/api')]))"""
    proxy.page("/", app(script))
    page = await make_web().fetch("http://app.example.org/")
    assert "unread,unread,posted,unread" in page.markdown
    assert site.connections == sites["wiki.test"].connections == 0
    assert [each.headers["Host"] for each in proxy.requests] == ["app.example.org", "api.example.org"]
    assert "a private address" in page.notes[1]


async def test_credentials_serve_only_the_pages_of_their_own_origin(sites, authority, make_web, monkeypatch):
    monkeypatch.setenv("DOCS_TOKEN", "a-token-of-some-length")
    docs, other = (sites.add(name, certificate=authority.issue_cert(name)) for name in ("docs.test", "other.test"))
    docs.route("/me", lambda exchange: exchange.reply(f"as {exchange.seen.headers['X-Key']}", headers=ANYONE))
    docs.page("/closed", "no CORS header")
    script = f"show([await get('{docs.url('/me')}'), await get('{docs.url('/closed')}')])"
    web = make_web(fetch={"headers": {docs.authority: {"X-Key": "${DOCS_TOKEN}"}}})
    assert "as None,unread" in (await web.fetch(other.page("/", app(script)))).markdown
    assert [each.headers["X-Key"] for each in docs.requests] == [None, None]
    own = await web.fetch(docs.page("/", app(script)))
    assert "no CORS header" in own.markdown
    assert "a-token" not in own.markdown
    assert docs.requests[-1].headers["X-Key"] == "a-token-of-some-length"
    assert not (await web.session().fetch(docs.url("/"))).cached


async def test_a_request_that_holds_one_of_our_secrets_is_refused(site, make_web, monkeypatch):
    monkeypatch.setenv("BRAVE_API_KEY", "a-key-of-some-length")
    page = await make_web().fetch(site.page("/", app("show(await get('/leak?a-key-of-' + 'some-length'))")))
    assert "a secret" in page.notes[1]
    assert paths(site) == ["/"]


async def test_a_cached_page_serves_only_readers_who_would_have_loaded_the_same(sites, site, make_web):
    data = sites["asked.test"].page("/", "guarded", headers=ANYONE)
    url = site.page("/", app(f"show(await get('{data}'))"))
    web = make_web(mode="host", ask=lambda _: "session", permissions={"ask": ["web_fetch(asked.test)"]})
    assert "unread" in (await web.fetch(url)).markdown
    await web.fetch(data)
    assert "guarded" in (await web.fetch(url)).markdown
    assert (await web.fetch(url)).cached
    assert "unread" in (await web.session().fetch(url)).markdown


async def test_a_page_has_a_budget_of_requests_and_bytes(site, make_web, monkeypatch):
    monkeypatch.setattr(subrequests, "MAX_REQUESTS", 10)
    monkeypatch.setattr(readiness, "POLLING_SECONDS", 0.1)
    site.page("/large", "x" * 9000)
    url = site.page("/", app(f"for (let i = 0; i < 15; i++) await get('/large'); show('{TEXT}')"))
    page = await make_web(fetch={"max_bytes": 10_000}).fetch(url)
    assert paths(site).count("/large") == 5
    assert "size budget" in page.notes[1]
    assert "over 10 requests" in page.notes[1]
