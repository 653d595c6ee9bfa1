from html import escape

import pytest

from tests.extraction.html.markup import PROSE, document
from tests.extraction.html.prepare.test_embedded import SECOND, SHELL, dumps, flight, json_ld, script

THREAD = f"<title>Ferries</title><main><h1>Ferries</h1>{f'<p>{PROSE}</p>' * 3}</main>"
REPLY = {"author": {"name": "wren"}, "text": SECOND}
POSTS = [{"username": "ash", "cooked": f"<p>{PROSE}</p>"}, {"username": "wren", "cooked": f"<p>{SECOND}</p>"}]
STORE = {
    "Comment:1": {"__typename": "Comment", "body": SECOND, "user": {"__ref": "User:7"}},
    "User:7": {"login": "wren"},
}
PRELOADED = dumps({"topic_1": dumps({"post_stream": {"posts": POSTS}})})
PAYLOADS = {
    "json-ld": json_ld({"@type": "DiscussionForumPosting", "comment": [REPLY]}),
    "json-ld answers": json_ld({"@type": "QAPage", "mainEntity": {"@type": "Question", "suggestedAnswer": REPLY}}),
    "preloaded": f'<div hidden data-preloaded="{escape(PRELOADED)}"></div>',
    "next": script({"props": {"pageProps": {"thread": {"title": "Ferries", "posts": POSTS}}}}),
    "next app": flight(f"1:{dumps(['$', '$L2', None, {'replies': [REPLY]}])}\n"),
    "nuxt": script(
        [["Reactive", 1], {"comments": 2}, [3], {"user": 4, "content": 6, "replies": 2}, {"name": 5}, "wren", SECOND]
    ),
    "apollo": f"<script>window.__APOLLO_STATE__={dumps(STORE)}</script>",
    "by id": script({"users": [{"id": 7, "name": "wren"}], "answers": [{"user_id": 7, "body": {"html": SECOND}}]}),
    "nested": script({"comments": [{"by": "ash", "text": PROSE, "children": [{"by": "wren", "text": SECOND}]}]}),
}


@pytest.mark.parametrize("payload", PAYLOADS.values(), ids=PAYLOADS)
def test_replies_in_data_are_given_once_with_their_authors(payload):
    page = document(THREAD + payload, "main")
    assert page.markdown.endswith(f"## Replies, from the page's data\n\n**wren**:\n\n> {SECOND}")
    assert "may load more" in page.notes[-1]
    assert "page's data" not in document(f"{THREAD}<p>{SECOND}</p>{payload}").markdown


@pytest.mark.parametrize(
    "state",
    [
        {"relatedThreads": [{"comments": [REPLY]}]},
        {"comments": [{**REPLY, "deleted": True}]},
        {"comments": [{"text": SECOND}]},
        {"posts": [{"title": "Storms", **REPLY}]},
        {"comments": [{**REPLY, "text": f"<p hidden>{SECOND}</p>"}]},
    ],
)
def test_other_texts_are_no_replies(state):
    assert SECOND not in document(THREAD + script(state), "main").markdown


def test_comments_on_an_article_are_for_the_full_view():
    html = THREAD + json_ld({"@type": "NewsArticle", "comment": [REPLY]})
    assert [SECOND in document(html, view).markdown for view in ("main", "full")] == [False, True]


def test_a_long_thread_says_where_it_was_cut():
    replies = [{"author": "wren", "body": f"Reply number {n}."} for n in range(400)]
    assert document(THREAD + script({"comments": replies})).markdown.endswith("(More replies are left out.)")


def test_an_empty_page_gives_the_description_of_the_video_that_it_is_named_for():
    clips = [
        {"title": title, "description": text, "duration": 9}
        for title, text in (("Storms", "No."), ("Ferries", "How to\nboard " * 20))
    ]
    page = document(
        f"<title>Ferries - Tube</title>{SHELL}<script>const player = {dumps({'clips': clips})}</script>", "main"
    )
    assert page.markdown.startswith("# Ferries\n\nHow to") and "Storms" not in page.markdown


@pytest.mark.parametrize("kind", ["preloaded", "next"])
def test_a_thread_that_is_all_in_data_gives_each_post_once(kind):
    text = document(SHELL + PAYLOADS[kind], "main").markdown
    assert text.endswith(f"**ash**:\n\n> {PROSE}\n\n**wren**:\n\n> {SECOND}") and text.count(PROSE) == 1
