import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.agent.scripted import call
from tests.support.sites import article
from webreach.agent.citations import Evidence, urls_in

PAGE = """# Tides

The **spring tide** doesn’t follow the [seasons](https://a.test/seasons); it follows
the Moon, and peaks at 4.2 m. Use `tide[0]` for the first one. 大潮は新月と満月の頃に起こります。"""


def unmatched(answer, texts=("Another page entirely.", PAGE)):
    evidence = Evidence()
    evidence.add(texts=texts)
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        return runner.run(evidence.unmatched(answer))


@pytest.mark.parametrize(
    ("answer", "urls"),
    [
        (
            "See https://a.test/x. Or (https://b.test/y), **https://c.test**!",
            "https://a.test/x https://b.test/y https://c.test",
        ),
        (
            '[Tide](https://a.test/Tide_(sea) "T") and <https://b.test/?a=1&b=2>',
            "https://a.test/Tide_(sea) https://b.test/?a=1&b=2",
        ),
        ("[https://honest.test](https://real.test)", "https://real.test"),
        ("[1]: https://a.test/1\n|https://b.test|\n`https://c.test`", "https://a.test/1 https://b.test https://c.test"),
        ("https://a.test/?id[]=1&f[a][b]=2 https://b.test/x[1]", "https://a.test/?id[]=1&f[a][b]=2 https://b.test/x"),
        ("[DC](https://a.test/Washington,_D.C.)", "https://a.test/Washington,_D.C."),
        ("出典：https://a.test/潮。次に", "https://a.test/潮"),
        ("```sh\ncurl https://example.test\n```\nUse https:// always.", ""),
    ],
)
def test_an_answers_urls_are_found_however_they_are_written(answer, urls):
    assert urls_in(answer) == urls.split()


def test_a_url_is_read_seen_only_in_search_results_or_never_seen():
    evidence = Evidence()
    evidence.add(read=["https://a.test/caf%C3%A9/"])
    evidence.add(searched=["https://a.test/café", "https://b.test/p?id=1"])
    answer = "http://www.A.test/café#top https://a.test/café https://b.test/p?id=1&utm_source=x https://b.test/p?id=2"
    labels = [each.label for each in evidence.cited(answer + " https://a.test@b.test/café")]
    assert labels == ["read", "seen only in search results", "never seen", "never seen"]


@pytest.mark.parametrize("url", ["https://a.test/Washington,_D.C.", "https://a.test/watch?v=abc_"])
def test_a_page_whose_address_ends_in_punctuation_counts_as_read(url):
    evidence = Evidence()
    evidence.add(read=[url])
    assert [each.standing for each in evidence.cited(f"See {url} or [this]({url}).")] == ["read"]


def test_a_quotation_may_hold_what_the_page_had_to_escape():
    assert unmatched('"so 2*3 is &amp; stays"', [r"And so 2\*3 is \&amp; stays six."]) == ()


@pytest.mark.parametrize(
    "answer",
    [
        'It says "the spring tide doesn\'t follow the seasons."',
        "It says “it follows the *Moon*, and peaks at 4.2 m”.",
        '"The spring tide … follows the Moon" and "[t]he spring tide [of March] doesn’t follow"',
        '> It follows the Moon,\n> and peaks\n> — [Tides](https://a.test/)\n\n> "it follows the Moon" ([a](https://a.test))',
        '"Use `tide[0]` for the first one"',
        "「新月と満月の頃に起こります」",
        'A "king tide" is a 12" rise over a 3" base; run `echo "one two three four"`.',
        '```\nprint("one two three four")\n```',
    ],
)
def test_a_faithful_quotation_a_term_or_code_is_not_marked(answer):
    assert unmatched(answer) == ()


@pytest.mark.parametrize(
    "quotation",
    [
        "the spring tide does follow the seasons",
        "and peaks at 4.3 m",
        "follows the Moon … the spring tide",
        "ring tide doesn’t follow",
        "Another page entirely. The spring tide",
        "大潮は半月の頃に起こります",
    ],
)
@pytest.mark.parametrize("form", ['Says "{}" here', "“{}”", "„{}“", "« {} »", "「{}」", "Says:\n\n> {}\n\nEnd."])
def test_a_quotation_in_no_page_read_is_marked(quotation, form):
    assert unmatched(form.format(quotation)) == (quotation,)


@given(st.lists(st.text("abcé潮1", min_size=1, max_size=5), min_size=6, max_size=30), st.data())
def test_any_run_of_a_pages_words_is_found(words, data):
    start = data.draw(st.integers(0, len(words) - 4))
    assert unmatched(f'He wrote "{" ".join(words[start : start + 4])}".', ["\n".join(words)]) == ()


@pytest.mark.parametrize("piece", ["[", "[a](", "“", '" ', "> [", "http://(", "```\n", "\n ", "«", "> a  ", "> \n"])
def test_a_long_hostile_answer_is_checked_without_stalling(piece):
    assert len(Evidence().cited(piece * 30_000)) <= 1
    assert len(unmatched(piece * 30_000)) <= 1


async def test_the_ending_reports_on_what_the_session_really_read(make_agent, site):
    moved = site.redirect("/old", site.page("/new", article("High water comes at noon.")))
    calls = [call("web_fetch", url=moved, find=["whales sing at midnight"]), call("web_fetch", url=site.url("/gone"))]
    answer = f'"High water comes at noon", "whales sing at midnight" {moved} {site.url("/new")} {site.url("/gone")}'
    ending = await make_agent([*calls, call("web_fetch", url=moved)], answer).run("Go.")
    assert [each.standing for each in ending.cited] == ["read", "read", "unseen"]
    assert ending.unmatched_quotations == ("whales sing at midnight",)


async def test_esc_is_heard_while_a_quotation_is_checked_against_many_pages(make_agent, workspace):
    async def press_esc_soon():
        for _ in range(20):
            await asyncio.sleep(0)
        agent.interrupt()

    def answer(_):
        pressed.append(asyncio.create_task(press_esc_soon()))
        return 'It says "words that no page holds".'

    (workspace / "a").write_text(PAGE)
    agent, pressed = make_agent([call("read", path="a") for _ in range(60)], answer), []
    ending = await agent.run("Go.")
    assert (ending.kind, ending.unmatched_quotations, pressed[0].done()) == ("done", (), True)
