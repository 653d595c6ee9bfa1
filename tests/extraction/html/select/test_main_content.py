"""What the shipped weights and the rules after them keep, on invented pages."""

import pytest
import turbohtml

from webreach.extraction.html.select.main_content import keep_main

PROSE = [
    "The ferry leaves the north pier at dawn and reaches the island before the fog has lifted from the sound.",
    "Tickets are sold on board, though cyclists should come early, because the rack holds only twelve machines.",
    "In winter the crossing depends on the wind, and the harbour office posts its decision by six each morning.",
    "Those who miss the last boat can sleep at the old customs house, which keeps two rooms for the purpose.",
]
PARAGRAPHS = "".join(f"<p>{line}</p>" for line in PROSE)
FRAMES = {
    "landmarks": "<header><nav>{menu}</nav></header><main>{content}</main><aside>{side}</aside><footer>{foot}</footer>",
    "classes": '<div class="top">{menu}</div><div class="wrap"><div class="txt">{content}</div>'
    '<div class="sidebar">{side}</div></div><div id="footer">{foot}</div>',
    "bare": "<div>{menu}</div><div><div>{side}</div><div>{content}</div></div><div>{foot}</div>",
}


def links(*labels):
    return "<ul>" + "".join(f'<li><a href="/{n}/">{label}</a></li>' for n, label in enumerate(labels)) + "</ul>"


def select(html, title="Crossing to the island"):
    body = turbohtml.parse(html).select_one("body")
    return body, keep_main(body, title=title, url="https://harbour.test/guide/crossing", description="")


@pytest.fixture(params=FRAMES)
def main_of(request):
    def main_of(content):
        html = FRAMES[request.param].format(
            menu=links("Home", "Timetables", "Fares", "Jobs", "Log in"),
            content=f"<h1>Crossing to the island</h1>{content}",
            side="<h3>Most read</h3>" + links("Ten quiet beaches", "A new dredger arrives", "Win a weekend away"),
            foot='© 2030 Harbour Board. <a href="/privacy">Privacy policy</a>',
        )
        body, _ = select(html)
        assert not [word for word in ("Timetables", "dredger", "Harbour Board") if word in body.text]
        return body

    return main_of


def assert_holds(body, *passages):
    assert [passage for passage in passages if passage not in body.text] == []


def test_an_article_stays_and_its_frame_goes(main_of):
    assert_holds(main_of(PARAGRAPHS), *PROSE)


def test_code_stays_wherever_it_stands_in_the_content(main_of):
    body = main_of(f"<pre>ferry --first</pre>{PARAGRAPHS}<div><div><pre>x</pre></div></div>{PARAGRAPHS}<pre>:q</pre>")
    assert [pre.text for pre in body.select("pre")] == ["ferry --first", "x", ":q"]


def test_a_table_stays_whole_whatever_its_cells_hold(main_of):
    rows = "".join(
        f'<tr><td><div>{line}</div></td><td><div><a href="/login">Log in</a></div></td></tr>' for line in PROSE
    )
    body = main_of(f"{PARAGRAPHS}<table><tr><th>Rule</th><th>Share</th></tr>{rows}</table>")
    assert len(body.select("td")) == 8


def test_code_drawn_as_lines_stays_whole(main_of):
    lines = "".join(f'<div class="line">{line}</div>' for line in ("int main() {", f"// {PROSE[0]}", "}", "#endif"))
    assert len(main_of(f'{PARAGRAPHS}<div class="fragment">{lines}</div>{PARAGRAPHS}').select(".line")) == 4


def test_every_step_of_a_list_stays(main_of):
    texts = ("Choose the day and the boat that you want.", '<a href="/login">Log in</a>', "Say who is coming.", "Pay")
    steps = "".join(f"<li><div>{step}</div></li>" for step in texts)
    assert len(main_of(f"{PARAGRAPHS}<ol>{steps}</ol>").select("ol li")) == 4


def test_images_and_captions_among_the_content_stay(main_of):
    figure = '<figure><img src="pier.jpg"><figcaption>Photo: the pier</figcaption></figure>'
    body = main_of(f'<p>{PROSE[0]}</p>{figure}{PARAGRAPHS}<div><img src="map.png"></div>')
    assert [image.attr("src") for image in body.select("img")] == ["pier.jpg", "map.png"]
    assert_holds(body, "Photo: the pier")


def test_a_footnote_stays_with_the_text_that_cites_it(main_of):
    note = '<aside class="footnotes"><p id="n1"><a href="/act">Harbours Act</a></p></aside>'
    assert_holds(main_of(f'{PARAGRAPHS}<p>{PROSE[0]}<a href="#n1">1</a></p>{note}'), "Harbours Act")


def test_a_thread_keeps_its_short_replies_and_who_wrote_them(main_of):
    posts = {"gullwing": PARAGRAPHS, "oarlock": "Take the noon boat.", "bilge": "Agreed.", "keelson": PROSE[1]}
    thread = "".join(
        f'<div class="msg"><div class="user"><a href="/u/{name}">{name}</a></div><div class="text">{text}</div></div>'
        for name, text in posts.items()
    )
    assert_holds(main_of(thread), *posts, "Take the noon boat.", "Agreed.")


def test_a_page_of_links_keeps_them(main_of):
    first, second = ("Buying a ticket", "Bringing a bicycle", "Travelling with dogs"), ("Storm days", "Lost property")
    assert_holds(main_of(f"<h2>Before</h2>{links(*first)}<h2>After</h2>{links(*second)}"), *first, *second, "After")


def test_an_index_that_calls_itself_navigation_stays_when_it_is_the_content():
    index = links(*(f"Chapter {n}: tides and currents" for n in range(12)))
    body, _ = select(
        f"<nav>{links('Home', 'Fares')}</nav><main><h1>Guides</h1><p>{PROSE[0]}</p><nav>{index}</nav></main>"
    )
    assert len(body.select("li")) == 12


def test_prose_in_a_sidebar_goes_even_on_a_short_page():
    side = '<div class="col sidebar-right"><h2>About us</h2><p>We have written about boats for years.</p></div>'
    body, _ = select(f'<div><div class="col"><h1>Crossing to the island</h1>{PARAGRAPHS}</div>{side}</div>')
    assert body.text == "Crossing to the island" + "".join(PROSE)


def test_release_notes_keep_versions_and_dates(main_of):
    notes = "".join(f"<h2>v2.{n}</h2><p>2030-0{n}-11</p><ul><li>Fix fare {n} rounding</li></ul>" for n in range(1, 5))
    assert_holds(main_of(notes), "v2.1", "2030-01-11", "v2.4", "2030-04-11", "Fix fare 4")


def test_the_end_of_a_long_manual_stays(main_of):
    entry = (
        "<h2>sail_{n}()</h2><p>Call <code>sail_{n}</code> once. {line}</p><pre>sail_{n}(tide)</pre><p>Since 1.{n}</p>"
    )
    body = main_of("".join(entry.format(n=n, line=PROSE[n % 4]) for n in range(400)))
    assert (len(body.select("h2")), len(body.select("pre")), len(body.select("p"))) == (400, 400, 800)


LANGUAGES = {
    "zh": (
        "渡轮指南",
        "渡轮每天清晨从北码头出发，在雾散之前抵达小岛。",
        "冬季是否开航取决于风力，港务处每天六点公布。",
        "首页 新闻 登录 关于我们",
        "版权所有 港务局",
    ),
    "ja": (
        "島への渡り方",
        "船は夜明けに北の桟橋を出て、霧が晴れる前に島へ着きます。",
        "冬の運航は風しだいで、毎朝六時に発表されます。",
        "ホーム 時刻表 料金 会社概要",
        "著作権は港湾局に帰属します",
    ),
    "ru": (
        "Как попасть на остров",
        "Паром отходит от северного причала на рассвете и приходит до того, как рассеется туман.",
        "Зимой рейсы зависят от ветра, и решение объявляют к шести утра.",
        "Главная Новости Цены Вход",
        "Все права защищены",
    ),
    "ar": (
        "الوصول إلى الجزيرة",
        "تغادر العبارة الرصيف الشمالي عند الفجر وتصل إلى الجزيرة قبل أن ينقشع الضباب.",
        "في الشتاء يتوقف الإبحار على الرياح، ويعلن القرار في السادسة صباحا.",
        "الرئيسية أخبار الأسعار دخول",
        "جميع الحقوق محفوظة",
    ),
}


@pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)
@pytest.mark.parametrize("language", LANGUAGES)
def test_languages_that_the_model_never_saw_are_selected_alike(language, frame):
    title, first, second, menu, foot = LANGUAGES[language]
    content = f"<h1>{title}</h1><p>{first}{second}</p><p>{second}</p><p>{first}</p>"
    labels = menu.split()
    body, _ = select(
        frame.format(menu=links(*labels), content=content, side=links(*labels[::-1]), foot=f"© {foot}"), title
    )
    assert len(body.select("p")) == 3
    assert labels[0] not in body.text
    assert foot not in body.text


@pytest.mark.parametrize("html", ["x", "<nav><a href=/>Home</a></nav>", "<footer>©</footer>", "<p>🙂</p><p>…</p>"])
def test_a_page_with_any_text_keeps_some(html):
    assert select(html)[0].text.strip()


def test_a_logo_goes_however_deeply_it_is_wrapped_and_the_pictures_of_the_text_stay():
    logo = '<div><div><a href="/"><img src="logo.png"></a></div></div>'
    picture = '<div><button><img src="pier.png"></button></div>'
    body, _ = select(f"{logo}<main>{PARAGRAPHS}{picture}{PARAGRAPHS}</main><footer>© 2030 Harbour Board</footer>")
    assert [image.attr("src") for image in body.select("img")] == ["pier.png"]


def test_a_page_without_text_keeps_its_images():
    body, selection = select('<div><img src="comic.png"></div>')
    assert (len(body.select("img")), selection.kept_chars) == (1, 0)


def test_prose_that_was_left_out_is_counted_apart_from_menus():
    legal = "We use cookies to show advertising. Subscribe to our newsletter and accept the privacy policy."
    _, selection = select(
        f'<nav>{links(*["Fares"] * 40)}</nav><main>{PARAGRAPHS}</main><div class="footer">{legal}</div>'
    )
    assert selection.dropped_prose_chars == len(legal) + 1


def test_notes_in_a_footer_stay_when_the_text_refers_to_them(main_of):
    notes = '<footer class="notes"><ol><li id="n1">Not on Sundays.</li></ol></footer>'
    assert_holds(main_of(f'{PARAGRAPHS}<p>{PROSE[0]}<a href="#n1">1</a></p>{notes}'), "Not on Sundays.")


def test_a_sidebar_goes_even_if_it_has_the_only_sentence():
    content = '<h1>Forms</h1><table><tr><td><a href="a.pdf">Season ticket</a></td><td>PDF</td></tr></table>'
    side = "<h2>Newsletter</h2><p>Sign up to get the latest news and offers from our office.</p>"
    body, _ = select(f'<div class="content">{content}</div><div class="region-sidebar">{side}</div>', "Forms")
    assert "Season ticket" in body.text
    assert "office" not in body.text


def test_tab_panels_of_a_few_words_stay(main_of):
    panels = "".join(
        f'<div class="tab-pane"><p class="tab-label"><strong>{label}</strong></p>{text}</div>'
        for label, text in [("On foot", "Just come."), ("By car", '<a href="/book">Book a place</a>')]
    )
    body = main_of(f'{PARAGRAPHS}<div class="tab-content">{panels}</div>{PARAGRAPHS}')
    assert_holds(body, "On foot", "Just come.", "By car", "Book a place")


def test_a_short_thread_keeps_its_nested_one_line_replies():
    replies = ["Check the tide table.", "It says noon.", "Thanks, that fixed it."]
    tree = "".join(
        f'<div class="thing comment"><p class="tagline"><a class="author" href="/u">gull{n}</a> 4 points</p>'
        f'<div class="md"><p>{reply}</p></div><div class="child">'
        for n, reply in enumerate(replies)
    )
    question = f'<div class="usertext"><p>{PROSE[0]}</p><p>{PROSE[1]} Why?</p></div>'
    body, _ = select(f'<div class="content"><h1>Crossing to the island</h1>{question}<div class="commentarea">{tree}')
    assert_holds(body, *replies, "gull0", "gull2")
