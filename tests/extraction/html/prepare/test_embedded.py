import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.extraction.html.markup import PROSE, document

SECOND = "Bicycles travel free, and dogs may ride on the open deck if they are on a lead."
EXPECTED = f"# Ferries\n\n{PROSE}\n\n{SECOND}"
HTML = f"<p>{PROSE}</p><p>{SECOND}</p>"
SHELL = '<nav><a href="/">Home</a></nav><div id="root"></div><script src="/app.js"></script>'
LABELS = {"i18n": {"text": "Something went wrong while loading this page. Please try again in a few minutes. " * 3}}


def script(value, attributes='type="application/json"'):
    return f"<script {attributes}>{dumps(value)}</script>"


def dumps(value):
    return json.dumps(value).replace("<", "\\u003c")


def json_ld(value):
    return script(value, 'type="application/ld+json"')


def post(body):
    return {"props": {"post": {"title": "Ferries", "slug": "ferries", "body": body}, **LABELS}}


def flight(stream):
    return "".join(f"<script>self.__next_f.push([1,{dumps(part)}])</script>" for part in (stream[:70], stream[70:]))


def react(tag, children):
    return ["$", tag, None, {"children": children}]


PAYLOADS = {
    "json-ld graph": json_ld({"@graph": [{"@type": "WebSite"}, {"headline": "Ferries", "articleBody": HTML}]}),
    "json-ld with raw line breaks": '<script type="application/ld+json">//<![CDATA[\n'
    f'[{{"headline": "Ferries", "articleBody": "{PROSE}\n{SECOND}"}}]//]]></script>',
    "json-ld with several values": json_ld({"headline": {"@value": "Ferries"}, "articleBody": [PROSE, SECOND]}),
    "a list of posts": script([{"title": "Ferries", "body": HTML}]),
    "next pages": script(post(HTML), 'id="__NEXT_DATA__" type="application/json"'),
    "next app": flight(
        "1:I[5,[]]\n2:"
        + json.dumps(react("article", [react("h1", "Ferries"), react("p", PROSE), react("p", SECOND)]))
        + "\n"
    ),
    "nuxt 3": script([["Reactive", 1], {"title": 2, "content": 3}, "Ferries", HTML]),
    "assigned state": f"<script>window.__INITIAL_STATE__ = {dumps(post(HTML))};start()</script>",
    "parsed state": f"<script>window.__DATA__=JSON.parse({dumps(json.dumps(post(HTML)))})</script>",
    "inertia": f"<div data-page='{dumps(post(HTML))}'></div>",
    "markdown": script(post(EXPECTED)),
    "plain paragraphs": script({"article": {"title": "Ferries", "paragraphs": [PROSE, SECOND]}}),
    "contentful": script(
        post(
            {
                "nodeType": "document",
                "content": [
                    {"nodeType": "paragraph", "content": [{"nodeType": "text", "value": text}]}
                    for text in (PROSE, SECOND)
                ],
            }
        )
    ),
    "portable text": script(
        post(
            [
                {"_type": "block", "style": "normal", "children": [{"_type": "span", "text": text}]}
                for text in (PROSE, SECOND)
            ]
        )
    ),
    "template": f'<script type="text/template" id="page"><h1>Ferries</h1>{HTML}</script>',
}


@pytest.mark.parametrize("payload", PAYLOADS.values(), ids=PAYLOADS)
def test_content_that_lives_only_in_data_is_read(payload):
    page = document(SHELL + payload, "main")
    assert (page.markdown, page.obstacle) == (EXPECTED, None)
    assert "embedded" in page.notes[0]


def test_strings_in_a_javascript_payload_are_read():
    page = document(
        f"{SHELL}<script>window.__NUXT__=(function(a){{return {{id:a,body:{dumps(HTML)}}}}}(1))</script>", "main"
    )
    assert page.markdown == f"{PROSE}\n\n{SECOND}"


def test_questions_and_recipes_keep_their_parts():
    faq = {
        "@type": "FAQPage",
        "mainEntity": [{"@type": "Question", "name": "When?", "acceptedAnswer": {"text": PROSE}}],
    }
    assert document(SHELL + json_ld(faq), "main").markdown.endswith(f"# When?\n\n{PROSE}")
    steps = [{"@type": "HowToStep", "text": text} for text in (PROSE, SECOND)]
    recipe = {"@type": "Recipe", "name": "Soup", "recipeIngredient": ["1 leek"], "recipeInstructions": steps}
    assert document(SHELL + json_ld(recipe), "main").markdown == f"# Soup\n\n- 1 leek\n\n1. {PROSE}\n2. {SECOND}"


def test_a_teaser_gives_way_to_the_whole_article():
    data = json_ld({"headline": "Ferries", "articleBody": f"{PROSE} {PROSE}\n{SECOND}"})
    page = document(f"<h1>Ferries</h1><p>{PROSE} {PROSE}</p>{data}", "main")
    assert page.markdown == f"# Ferries\n\n{PROSE} {PROSE}\n\n{SECOND}"


def test_a_standfirst_does_not_pass_for_the_article():
    data = json_ld({"headline": "Ferries", "articleBody": "\n".join([PROSE] * 5)})
    page = document(f"<h1>Ferries</h1><p>{SECOND} {SECOND}</p>{data}", "main")
    assert page.markdown.startswith("# Ferries") and page.markdown.count(PROSE) == 5


def test_a_page_that_shows_its_content_gains_nothing_from_its_data():
    other = "Decoy text that no reader of this page would ever be shown, however long they looked. " * 2
    page = document(f"<h1>Ferries</h1>{HTML}" + json_ld({"articleBody": other}) + script(post(other)))
    assert (page.markdown, page.notes) == (EXPECTED, ())


def test_hidden_text_inside_a_payload_is_dropped_too():
    assert document(SHELL + script(post(f"{HTML}<p hidden>Decoy</p><script>x()</script>")), "main").markdown == EXPECTED


@pytest.mark.parametrize(
    "payload", [script(LABELS), script({"user": None}), '<script type="application/json">' + "[" * 5000]
)
def test_labels_and_settings_are_not_content(payload):
    assert document(SHELL + payload).obstacle == "script_shell"


def test_a_price_is_not_taken_for_one_of_reacts_references():
    tree = post([{"type": "paragraph", "children": [{"text": f"{PROSE} {SECOND} "}, {"text": "$5"}]}])
    assert document(SHELL + script(tree)).markdown.endswith("lead. $5")
    row = json.dumps(react("p", [f"{PROSE} {SECOND} ", "$L2", "$$5", " for ", 2]))
    assert document(SHELL + flight(f"1:{row}\n")).markdown.endswith("lead. $5 for 2")


def test_a_row_that_claims_an_absurd_length_is_passed_over():
    assert document(SHELL + flight(f"1:T{'f' * 20},a")).obstacle == "script_shell"


def test_many_references_to_one_string_do_not_multiply_it():
    state = [f"{PROSE} " * 100, *({"title": f"Part {n}", "body": 0} for n in range(300))]
    assert len(document(SHELL + script(state)).markdown) < 5 * len(dumps(state))


KEYS = st.sampled_from(
    [
        *("@type", "@id", "@graph", "@value", "author", "name", "headline", "articleBody", "datePublished", "offers"),
        *("price", "recipeIngredient", "step", "title", "body", "children", "type", "level", "attrs", "text", "url"),
    ]
)
VALUES = st.recursive(
    st.sampled_from([None, True, 0, 1.5, "", "$", "p", "paragraph", "Recipe", "2024-13-45", f"{PROSE}\0\ud800" * 2]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=8,
)


@given(VALUES)
@settings(max_examples=100)
def test_data_of_any_shape_gives_clean_text(value):
    described = {"@type": "Recipe", "headline": value, "author": value, "articleBody": value, "offers": value}
    page = document(json_ld([value, described]) + script(post([{"type": "paragraph", "text": PROSE}, value])))
    assert not re.search(r"[\0\ud800{]|None", f"{page.markdown}{page.title or ''}{page.author or ''}")


def test_a_video_gives_both_its_description_and_its_transcript():
    video = {"@type": "VideoObject", "name": "Knots", "description": PROSE, "transcript": SECOND}
    text = document(SHELL + json_ld(video)).markdown
    assert PROSE in text
    assert SECOND in text
