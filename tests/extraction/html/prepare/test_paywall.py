import pytest

from tests.extraction.html.markup import PROSE, document
from tests.extraction.html.prepare.test_embedded import SECOND, json_ld
from webreach.extraction.document import PAYWALL_NOTE

TEASER, WHOLE = f"<p>{PROSE}</p>" * 3, f"<p>{PROSE}</p>" * 40
PROMPT = '<div class="x"><h3>Subscribe to continue reading</h3><a href="/join">Join</a></div>'


def closed(**more):
    return json_ld({"@type": "NewsArticle", "isAccessibleForFree": "False", **more})


def is_cut(html):
    return PAYWALL_NOTE in document(f"<article><h1>Ferries</h1>{html}</article>", "main").notes


@pytest.mark.parametrize(
    "html",
    [
        TEASER + PROMPT,
        TEASER + '<p>Please <a href="/in">sign in</a> to read the full article.</p>',
        TEASER + "<p>Create a free account to keep reading.</p>",
        TEASER + '<aside class="post-upgrade-cta"><h2>This post is for paying subscribers only</h2></aside>',
        WHOLE + '<div class="paywall"><h2>This post is for paid subscribers</h2></div>',
        TEASER + '<div><p>Jetzt mit dem Abo weiterlesen</p><a href="/abo">Anmelden</a></div>',
        TEASER + "<p>La suite est réservée aux abonnés.</p>",
        TEASER + '<p>This content is for Gold and Silver members only. <a href="/in">Log in</a></p>',
        TEASER + '<div><h3>You have reached your limit of free articles.</h3><a href="/s">Subscribe</a></div>',
        TEASER + "<p>Dieser Artikel ist nur für Abonnenten verfügbar.</p>",
        TEASER + "<p>登录后查看全文</p>",
        TEASER + '<div id="paywall">Hazte premium. <a href="/in">Inicia sesión</a></div>',
        TEASER + '<div class="paywall"><a href="/in">Kirjaudu</a></div>' + closed(),
        TEASER + '<div class="unauthorized-message">You are unauthorized to view this page.</div>',
        TEASER + "<p>Suscríbete para seguir leyendo</p>",
        TEASER + "<p>この記事は有料会員限定です。</p>",
        TEASER + f'<p>{PROSE[:-9]}…</p><div class="paywall"></div>',
        TEASER + '<meta property="article:content_tier" content="locked">',
        TEASER * 4 + closed(wordCount=1500),
        TEASER * 4 + f"<div class=rest hidden>{WHOLE}</div>" + closed(hasPart={"cssSelector": ".rest"}),
    ],
)
def test_a_cut_is_named(html):
    assert is_cut(html)


@pytest.mark.parametrize(
    "html",
    [
        WHOLE + closed(),
        TEASER + closed(wordCount=62),
        TEASER + f"<div class=paywall>{WHOLE}</div>" + closed(hasPart={"cssSelector": ".paywall"}),
        TEASER + PROMPT + WHOLE + closed(),
        TEASER + closed(articleBody="\n".join([*[PROSE] * 30, SECOND])) + PROMPT,
        WHOLE + f'<div class="modal paywall">{PROMPT}</div>',
        TEASER + '<meta property="article:content_tier" content="metered">',
        TEASER + f"<div hidden>{PROMPT}</div>",
        TEASER + '<div class="paywall">Enjoyed this? Subscribe to read more stories like it.</div>',
        TEASER + "<p>Subscribe to our newsletter, and become a member to support our work.</p>",
        TEASER + "<p>Readers dislike the words “subscribe to continue reading”.</p>",
        TEASER + '<div class="paywall">You have 2 articles left. <a href="/s">Subscribe</a></div>',
        TEASER + '<div id="comments"><p>Log in to read the rest of the comments.</p></div>',
        TEASER + '<p><a href="/all">继续阅读</a> <a href="/in">登录</a></p>',
        TEASER + '<p><a href="/all">Continue reading</a></p>',
    ],
)
def test_a_whole_text_or_a_mere_appeal_gets_no_note(html):
    assert not is_cut(html)
