"""What a page shows by indent, colour, size or an attribute, as several generators write it."""

import pytest

from tests.extraction.html.markup import markdown


def each(cases):
    return pytest.mark.parametrize(("html", "expected"), cases.values(), ids=list(cases))


def masked(text):
    return bytes([0x4B, *(byte ^ 0x4B for byte in text.encode())]).hex()


MAIL = "/cdn-cgi/l/email-protection#"


@each({
    "text": (f'<p>Ask <span data-cfemail="{masked("zoë@a.test")}">[email protected]</span>.</p>', "Ask zoë@a.test."),
    "a link": (f'<a href="{MAIL}{masked("z@a.test")}">Write</a>', "[Write](mailto:z@a.test)"),
    "a link's label": (
        f'<a href="{MAIL}{masked("z@a.test")}"><span class="__cf_email__">[email protected]</span></a>',
        "[z@a.test](mailto:z@a.test)",
    ),
    "markup stays text": (f'<span data-cfemail="{masked("<b>" + chr(1) + "*a*")}">x</span>', r"\<b>\*a\*"),
    "damaged": ('<span data-cfemail="4bzz">masked</span> <span data-cfemail="">too</span>', "masked too"),
})  # fmt: skip
def test_a_masked_address_is_restored(html, expected):
    assert markdown(html) == expected


NESTED = "- a\n  - b\n    - c\n- d"


def flat(*attributes):
    return "<ul>" + "".join(f"<li {each}>{word}</li>" for each, word in zip(attributes, "abcd", strict=True)) + "</ul>"


def word_item(level, marker, text):
    return f'<p style="mso-list:l0 level{level} lfo1"><span style="mso-list:Ignore">{marker}&nbsp; </span>{text}</p>'


@each({
    "classes": (flat("", "class=ql-indent-1", "class=ql-indent-2", ""), NESTED),
    "ARIA": (flat("aria-level=1", "aria-level=2", "aria-level=3", "aria-level=1"), NESTED),
    "margins": (flat("", "style=margin-left:.5in", "style=margin-left:72pt", ""), NESTED),
    "a number for each": (flat("data-level=0", "data-level=1", "data-level=2", "data-level=0"), NESTED),
    "a list in a box for each": (
        '<div class="w"><ol><li data-aria-level="1">a</ol></div><div class="w"><ul>'
        '<li data-aria-level="2">b</ul></div>',
        "1. a\n   - b",
    ),
    "kinds on the items": (
        '<ol><li data-list="ordered">a<li data-list="bullet" class="ql-indent-1">b</ol>',
        "1. a\n   - b",
    ),
    "paragraphs": (word_item(1, "1.", "a") + word_item(2, "o", "b") + word_item(2, "o", "c"), "1. a\n   - b\n   - c"),
    "roles": ('<div role="list"><div role="listitem">a</div><div role="listitem">b</div></div>', "- a\n- b"),
    "not levels of skill": (flat(*(f"class=level-{n}" for n in (1, 4, 2, 5))), "- a\n- b\n- c\n- d"),
    "not a first level that only some state": (flat("", "aria-level=1", "", "aria-level=1"), "- a\n- b\n- c\n- d"),
    "not across a paragraph": ('<ul><li>a</ul><p>x</p><ul><li class="ql-indent-1">b</ul>', "- a\n\nx\n\n- b"),
})  # fmt: skip
def test_a_flat_list_is_nested_by_its_indents(html, expected):
    assert markdown(html) == expected


TASKS = "- [x] a\n- [ ] b"


@each({
    "an attribute and a control": (
        '<ul data-type="taskList"><li data-checked="true"><label><input type="checkbox" checked></label><div><p>a</div>'
        '<li data-checked="false"><label><input type="checkbox"></label><div><p>b</div></ul>',
        TASKS,
    ),
    "drawn boxes": (
        '<ul><li><div class="checkbox checkbox-on"></div><span>a</span><li>'
        '<div class="checkbox checkbox-off"></div>b</ul>',
        TASKS,
    ),
    "icons": ('<ul><li><i class="fa fa-check-square"></i> a<li><i class="fa fa-square-o"></i> b</ul>', TASKS),
    "kinds": ('<ol><li data-list="checked">a<li data-list="unchecked">b</ol>', TASKS),
    "ARIA": ('<ul><li role="checkbox" aria-checked="true">a<li role="checkbox" aria-checked="false">b</ul>', TASKS),
    "a class": ('<ul><li class="done">a<li>b</ul>', TASKS),
    "a named list": ('<ul class="tox-checklist"><li class="tox-checklist--checked">a<li>b</ul>', TASKS),
    "live boxes": (
        '<ul class="task-list"><li><input type="checkbox" checked> a<li><input type="checkbox"> b</ul>',
        TASKS,
    ),
    "no list": ('<div data-task-state="DONE">a</div><div data-task-state="TODO">b</div>', "[x] a\n\n[ ] b"),
    "written once": ('<ul class="todo"><li class="done">[x] a<li>[ ] b</ul>', TASKS),
    "not ticks as bullets": ('<ul><li class="checked">a<li class="checked">b</ul>', "- a\n- b"),
    "not a list without states": ('<ul class="checklist"><li>a<li>b</ul>', "- a\n- b"),
    "not filters": ('<ul><li><input type="checkbox" name="a" checked> a<li><input type="checkbox"> b</ul>', "- a\n- b"),
    "not one icon among others": (
        '<ul><li><i class="fa-check-square"></i>a<li><i class="fa-clock"></i>b</ul>',
        "- a\n- b",
    ),
})  # fmt: skip
def test_a_task_shows_whether_it_is_done(html, expected):
    assert markdown(html) == expected


THREAD = "a\n\n> ↳ b\n\n> > ↳ c\n\nd"
TREE = "a\n\n> ↳ b\n>\n> > ↳ c\n\nd"


def thread(post, *depths):
    return "".join(post.format(depth, word) for depth, word in zip(depths, "abcd", strict=True))


def tree(post):
    return post.format("a", post.format("b", post.format("c", ""))) + post.format("d", "")


@each({
    "an attribute": (thread('<div class="comment" data-depth="{}"><p>{}</div>', 0, 1, 2, 0), THREAD),
    "a class": (thread('<article class="post depth-{}"><p>{}</article>', 1, 2, 3, 1), THREAD),
    "a margin": ('<div id="comments">' + thread('<div style="margin-left:{}px">{}</div>', 0, 20, 40, 0), THREAD),
    "a spacer": (
        '<table id="comments">' + thread('<tr><td><img height="1" width="{}"><td><p>{}', 0, 40, 80, 0),
        THREAD,
    ),
    "a variable": (thread('<div class="reply" style="--depth:{}">{}</div>', 0, 1, 2, 0), THREAD),
    "boxes in boxes": (tree('<div class="comment"><div class="text">{}</div><div>{}</div></div>'), TREE),
    "custom elements": (tree('<x-comment depth="1"><p>{}</p>{}</x-comment>'), TREE),
    "microdata": (tree('<article itemprop="comment"><p>{}</p>{}</article>'), TREE),
    "a box of replies": (
        '<div class="comment">a</div><div class="indented"><div class="comment">b</div></div>',
        "a\n\n> ↳ b",
    ),
    "lists, which show it": (tree('<ul><li class="comment"><p>{}</p>{}</ul>'), "- a\n  - b\n    - c\n\n- d"),
    "not a comment's body": ('<div class="comment"><b>Ann</b><div class="comment"><p>a</div></div>', "**Ann**\n\na"),
    "not an indent in a comment": (
        '<div class="comment"><p>a</p><div style="margin-left:40px">b</div></div>',
        "a\n\nb",
    ),
    "not other boxes": (thread('<div class="row depth-{}">{}</div>', 0, 1, 2, 0), "a\n\nb\n\nc\n\nd"),
})  # fmt: skip
def test_a_reply_stands_under_what_it_answers(html, expected):
    assert markdown(html) == expected


def test_a_long_chain_of_ever_deeper_items_is_written_whole():
    posts = "".join(f'<div class="comment" style="margin-left:{8 * n}px">w{n}</div>' for n in range(240))
    items = "".join(f'<li style="margin-left:{8 * n}px">v{n}</li>' for n in range(240))
    words = markdown(f"{posts}<ul>{items}</ul>").split()
    assert all(f"w{n}" in words and f"v{n}" in words for n in range(240))


def test_indented_lists_inside_each_other_are_written_whole():
    assert markdown(("<ul>" + "".join(f'<li class="ql-indent-{n}">a' for n in range(9))) * 120).count("a") == 9 * 120


ACCEPTED = "**Accepted answer**\n\na"


@each({
    "microdata": ('<div itemprop="upvoteCount">42</div><p>a', "Score: 42\n\na"),
    "a class": ('<div class="answer"><span class="score">-3</span><p>a b</div>', "Score: -3\n\na b"),
    "a label": ('<div><span aria-label="1.2k votes">1.2k</span></div>', "Score: 1.2k"),
    "not twice": ('<div><span class="vote-count">42</span> <span>Stimmen</span></div>', "42 Stimmen"),
    "not a game's": ('<div class="match"><span class="score">3</span></div>', "3"),
    "accepted by class": ('<div class="answer is-accepted"><p>a</div>', ACCEPTED),
    "accepted by icon": ('<div class="answer"><i aria-label="Accepted"></i><p>a</div>', ACCEPTED),
    "accepted in three ways": (
        '<div itemtype="https://schema.org/QAPage"><div class="accepted-answer" itemprop="acceptedAnswer">'
        '<i aria-label="Accepted"></i><p>a</div></div>',
        ACCEPTED,
    ),
    "accepted in words": ('<div class="best-answer"><p>Best answer</p><p>a</div>', "Best answer\n\na"),
    "not in a list of frequent questions": ('<div itemprop="acceptedAnswer"><p>a</div>', "a"),
    "not a question that has one": ('<div class="question has-accepted-answer"><p>a</div>', "a"),
    "not a paper": ('<div class="paper accepted"><p>a</div>', "a"),
})  # fmt: skip
def test_an_answer_says_its_score_and_whether_it_was_accepted(html, expected):
    assert markdown(html) == expected


TABLE = "| A | B |\n|---|---|\n| 1 | 2 |"
BARE_TABLE = "| | |\n|---|---|\n| A | B |\n| 1 | 2 |"


def boxes(table, row, cell, first_row=None):
    head, body = ("".join(f"<div {cell}>{text}</div>" for text in texts) for texts in ("AB", "12"))
    return f"<div {table}><div {first_row or row}>{head}</div><div {row}>{body}</div></div>"


@each({
    "styles": (boxes("style=display:table", "style=display:table-row", "style=display:table-cell"), BARE_TABLE),
    "a named table": (boxes("class=price-table", "class=row", "", 'class="row header"'), TABLE),
    "named cells": (boxes("", "class=divTableRow", "class=divTableCell"), BARE_TABLE),
    "a grid with headers": ('<div class="grid grid-cols-2"><b>A</b><b>B</b><div>1</div><div>2</div></div>', TABLE),
    "not a grid of cards": (
        '<div class="grid-cols-2"><div>A</div><div>B</div><div>1</div><div>2</div></div>',
        "A\n\nB\n\n1\n\n2",
    ),
    "not a page's columns": (boxes("class=container", "class=row", "class=col"), "A\n\nB\n\n1\n\n2"),
    "not with a cell missing": (
        '<span class="tabular"><span class="tr"><span>A</span> <span>B</span></span>'
        '<span class="tr"><span>2</span></span></span>',
        "A B\n\n2",
    ),
})  # fmt: skip
def test_boxes_that_are_laid_out_as_a_table_become_one(html, expected):
    assert markdown(html) == expected


@each({
    "a source and its copy": (r'<p>Let <span class="ztext-math" data-tex="\pi r">\pi r</span> be', r"Let $\pi r$ be"),
    "an editor's widget": ('<p><span class="ql-formula" data-value="e=mc^2"></span>', "$e=mc^2$"),
    "a block": ('<div data-type="block-math" data-latex="a+b"></div>', "$$a+b$$"),
    "an image": ('<p><img src="/equation?tex=a%2Bb" alt="[formula]">', "$a+b$"),
    "an image's description": ('<p><img src="img1.png" alt="$x^2$">', "$x^2$"),
    "not a calculator's result": ('<p>Total <span data-formula="price*count">42</span>', "Total 42"),
    "aligned parts": (
        "<table><tr><td><math>a</math><td><math>=|b|</math><td>(2)<tr><td><td><math>=c</math><td></table>",
        "$$a =|b|$$\n\n(2)\n\n$$=c$$",
    ),
    "a table of formulas": (
        "<table><tr><th>A<th>B<tr><td><math>|x|</math><td><math>y</math></table>",
        "| A | B |\n|---|---|\n| $\\vert x\\vert$ | $y$ |",
    ),
})  # fmt: skip
def test_a_formula_is_its_tex(html, expected):
    assert markdown(html) == expected


DIFF = " a\n-b\n+c"


def lines(*attributes, end="\n"):
    return end.join(f"<span {each}>{text}</span>" for each, text in zip(attributes, "abc", strict=True))


@each({
    "classes": (lines("class=line", 'class="line line-remove"', 'class="line line-add"'), DIFF),
    "an attribute": (lines("data-line", "data-line data-diff=-", "data-line data-diff=+", end=""), DIFF),
    "blocks": ('<div class="ec-line">a</div><div class="ec-line del">b</div><div class="ec-line ins">c</div>', DIFF),
    "elements": ("a\n<del>b\n</del><ins>c\n</ins>", DIFF),
    "within a line": ("a\nx = <del>1</del><ins>2</ins>", " a\n-x = 1\n+x = 2"),
    "signed already": (' a\n<span class="line del">-b</span>\n<span class="line ins">+c</span>', DIFF),
    "not keywords": ('<span class="line"><span class="code-keyword delete">delete</span> a</span>', "delete a"),
    "not highlights": (lines("class=line", 'class="line highlighted"', "class=line"), "a\nb\nc"),
})  # fmt: skip
def test_changed_lines_of_code_have_their_signs(html, expected):
    assert markdown(f"<pre><code>{html}</code></pre>") == f"```\n{expected}\n```"


@each({
    "bare spans": ("<div><span>Colour</span><span>red</span></div>", "Colour red"),
    "generated classes": ('<span class="css-1a2">4.5</span><span class="css-9z8">120 sold</span>', "4.5 120 sold"),
    "not an editor's runs": ('<li><span class="c1">Water</span><span class="c12">proof</span></li>', "- Waterproof"),
    "boxes": ('<div><div class="spec-label">Weight</div><div class="spec-value">2 kg</div></div>', "Weight: 2 kg"),
    "figures above their labels": (
        '<div><p class="value">12</p><p class="label">boats</p><p class="value">3</p><p class="label">quays</p></div>',
        "12 boats\n\n3 quays",
    ),
    "a read-only field": ('<label>Port</label><input readonly value="8080">', "Port 8080"),
    "not a field to fill, or a secret": ('Key <input value="x"><input type="password" readonly value="y">', "Key"),
    "a meter": ('<p>Disk <meter value="3" max="8"></meter>', "Disk 3/8"),
    "a bar": ('<div role="progressbar" aria-label="Funded" aria-valuenow="70.004"></div>', "Funded 70%"),
    "not a bar that waits": ('<p>Loading <progress value="0" max="100"></progress>', "Loading"),
    "not a bar's written value": ('<p>70% <progress value="70" max="100"></progress>', "70%"),
    "a time": ('<p>Due <time datetime="2026-05-01"></time>', "Due 2026-05-01"),
    "a relative time": ('<time datetime="2026-05-01T10:00Z">2 days ago</time>', "2 days ago (2026-05-01)"),
    "not a whole date": ('<time datetime="2026-05-01">1 May 2026</time>', "1 May 2026"),
    "data and an abbreviation": ('<p>Stock <data value="7"></data> <abbr title="units"></abbr>', "Stock 7 units"),
    "not a word in pieces": (
        "<div><span>Pilates 1</span><span>st</span></div><p><span>Fer</span><span>ry</span>",
        "Pilates 1st\n\nFerry",
    ),
})  # fmt: skip
def test_a_label_keeps_its_value(html, expected):
    assert markdown(html) == expected


@each({
    "raised": ("$<span>19</span><sup>99</sup>", "$19.99"),
    "raised with its point": ("<p>Now $1,299<sup>.00</sup> only", "Now $1,299.00 only"),
    "before its sign": ("1.299<sup>95</sup> €", "1.299,95 €"),
    "after its sign": ("19€<sup>99</sup>", "19.99€"),
    "named": (
        '<span>£</span><span class="whole">19<span>.</span></span> <span class="price-fraction">99</span>',
        "£19.99",
    ),
    "in boxes": ('<div class="price"><div>17</div><div class="price__cents">62</div></div>', "17.62"),
    "by place": ('<div class="price"><span>$</span><span>19</span><span>99</span></div>', "$19.99"),
    "not a power": ("10<sup>12</sup> bytes", "10^12 bytes"),
    "not a note": ('$19<sup><a href="#n12">12</a></sup>', "$19[12]"),
    "not after cents": ("$19.99<sup>12</sup>", "$19.99^12"),
})  # fmt: skip
def test_a_price_is_one_number(html, expected):
    assert markdown(html) == expected


def test_a_reply_in_order_of_time_cites_the_post_that_it_answers():
    posts = '<div class="post" id="p1">Frost?</div><div class="post" id="p2">Rain?</div>'
    text = markdown(f'{posts}<div class="post" data-parent-id="1">It held.</div>')
    assert text == "Frost?\n\nRain?\n\n↳ In reply to “Frost?…”\n\nIt held."


def test_typed_bullets_keep_their_indent():
    assert markdown('<p>• Fruit<p style="padding-left:40px">• Apple<p>• Nuts') == "- Fruit\n  - Apple\n- Nuts"


def test_a_task_outside_a_list_shows_that_it_is_done():
    assert markdown('<div class="todo todo--done">Pack</div><div class="todo">Ship</div>') == "[x] Pack\n\nShip"
