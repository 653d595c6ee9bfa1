"""A page's own style sheets: selectors, the cascade, and what a click opens."""

import random
import time

import pytest
import turbohtml

import webreach
from tests.extraction.html.markup import PROSE, document, markdown
from webreach.extraction.html.css import selectors
from webreach.extraction.html.css.declarations import MAY_HIDE
from webreach.extraction.html.css.rules import StyleRules, StyleSheet

PAGE = f"<h1>Ferries</h1><p>{PROSE}</p>"
SHOWN = f"# Ferries\n\n{PROSE}"
BOX = '<div class="box"><h2 class="top">Kept</h2><p class="x md:y" data-a="1,}"><b>Decoy</b></p></div>'


def styled(css, html=BOX):
    return markdown(f"<style>{css}</style>{PAGE}{html}").replace("## ", "")


@pytest.mark.parametrize(
    "css",
    [
        ":is(.absent, .x){display:none}",
        ":where(.box, #absent) > :where(p){display:none}",
        ".box :is(p:not(.top, .absent), i){display:none}",
        ".x:not(.absent){display:none}",
        ".box > :nth-child(2){display:none}",
        ".box > :nth-child(even){visibility:hidden}",
        ".box p:nth-of-type(1){display:none}",
        ".box > :last-child{display:none}",
        ".top ~ p{display:none}",
        "h2+p{display:none}",
        "p:has(> b){display:none}",
        "body:has(.top) .x{display:none}",
        '[data-a="1,}"]{display:none}',
        "[class^=x i]{display:none}",
        r".md\:y{display:none}",
        r".\78 {display:none}",
        ".box{color:red;.x{display:none}}",
        ".box{.top{color:red}> p{display:none}}",
        ".x{.box &{display:none}}",
        ".x{display:none;b{color:red}}",
        ".x{b{color:red}display:none}",
        ".x{@media (min-width:600px){display:none}}",
        '.x{content:"}";display:none}',
        '.top{content:"/*"}.x{display:none}',
        ".top{background:url(a/*.png)}.x{display:none}",
        "@supports (display:grid){@media screen{@layer a{.x{display:none}}}}",
        "@media print{@supports (display:grid){.top{display:none}}}.x{display:none}",
        "@supports not (display:grid){.top{display:none}}.x{display:none}",
        "@supports (-moz-appearance:none){.top{display:none}}.x{display:none}",
        "@keyframes k{from{opacity:0}}.x{display:none}",
        "@media print{.top{color:red}</style><style>.x{display:none}",
        "<!-- .x{display:none} -->",
    ],
)
def test_a_rule_hides_what_its_selector_matches_and_nothing_else(css):
    assert styled(css) == f"{SHOWN}\n\nKept"


@pytest.mark.parametrize(
    ("weaker", "stronger"),
    [
        (":where(.box .x){%s}", ".box p{%s}"),
        (".box .x{%s}", ":is(#absent, .x){%s}"),
        (".x{%s}", "p.x{%s}"),
        (".box .x{%s}", ".box .x:nth-child(2){%s}"),
        (".box .x{%s}", ".box{&:has(.top) .x{%s}}"),
        (".box .x{%s;color:red!important}", ".x{%s!important}"),
        ("@layer a{.box .x{%s}}", ".x{%s}"),
        ("@layer a,b;@layer a{.box .x{%s}}", "@layer a,b;@layer b{.x{%s}}"),
        ("@layer a{@layer b{.box .x{%s}}}", "@layer a{.x{%s}}"),
        (".box .x{%s!important}", "@layer a{.x{%s!important}}"),
    ],
)
def test_the_stronger_rule_wins_in_either_order(weaker, stronger):
    for order in (1, -1):
        assert "Decoy" not in styled("".join([weaker % "display:block", stronger % "display:none"][::order]))
        assert "Decoy" in styled("".join([weaker % "display:none", stronger % "display:block"][::order]))


def test_a_rule_whose_condition_is_unknown_may_show_text_but_not_hide_it():
    assert "Decoy" in styled(".x{display:none}@container (min-width:9em){.x{display:block}}")
    assert "Decoy" in styled("@container (min-width:9em){.x{display:none}}")


def test_selectors_see_the_scripts_and_icons_that_are_not_read():
    html = "<div class=box><script></script><p>Kept</p><p>Decoy</p><p><svg></svg>Decoy</p></div>"
    assert styled(".box > :nth-child(3), p:has(svg){display:none}", html) == f"{SHOWN}\n\nKept"


def test_selectors_see_the_menus_that_the_main_view_leaves_out():
    css = "<style>body:not(:has(.here)) .x, body:has(.here) .y{display:none}</style>"
    menu = "<nav>" + '<a class="here" href="/a">Link</a>' * 9 + "</nav>"
    article = f"{PAGE * 10}<p class=x>Kept. {PROSE}</p><p class=y>Decoy. {PROSE}</p>"
    text = document(f"{css}{menu}<main>{article}</main>", "main").markdown
    assert "Kept" in text
    assert "Decoy" not in text


def test_a_shadow_tree_s_rules_do_not_reach_the_page():
    html = '<x-a><template shadowrootmode="open"><div><style>p{display:none}</style></div></template></x-a>'
    assert markdown(PAGE + html) == SHOWN


PAIR = '<div class="w"><input type="radio" id="r"><i></i><div class="k" id="k">Kept</div></div>'
ITEMS = '<div class="{}"><div class="i">One</div><div class="i">Two</div><div class="i">Kept</div></div>'


@pytest.mark.parametrize(
    ("css", "html"),
    [
        (".k{display:none}#r:checked ~ .k{display:block}", PAIR),
        ("input:not(:checked) ~ div{display:none}", PAIR),
        (".w:not(:has(:checked)) .k{display:none}", PAIR),
        (":where(.k){display:none}.w:has(:checked) .k{display:block}", PAIR),
        (".k{display:none}:target{display:block}", PAIR),
        (".k:not(.is-open){display:none}", PAIR),
        (".k:not(:target){display:none}", PAIR),
        (".k{display:none;.w:hover &{display:block}}", PAIR),
        (".k{visibility:hidden}input:focus ~ .k{visibility:visible}", PAIR),
        ("details:not([open]) > :not(summary){display:none}", "<details><summary>Why</summary><p>Kept</p></details>"),
        ("[aria-expanded=false] ~ p{display:none}", '<div><b aria-expanded="false">Why</b><hr><p>Kept</p></div>'),
        (".w li:nth-child(n+3){display:none}", '<ul class="w"><li>One<li>Two<li>Kept</ul><p><button>All</button>'),
        (".w > :not(:nth-child(-n+2)){display:none}", ITEMS.format("w") + '<a href="#">All</a>'),
        (".i:nth-child(2) ~ .i{display:none}", ITEMS.format("w truncated")),
        (".i ~ .i{display:none}", ITEMS.format("w") + "<button>All</button>"),
        (".i + .i{display:none}", ITEMS.format("carousel")),
        (":is(.i):nth-child(3){opacity:0}", ITEMS.format("slides")),
        (".accordion .w p{display:none}", '<div class="accordion"><div class="w"><p>Kept</p></div></div>'),
    ],
)
def test_what_a_click_opens_stays(css, html):
    text = styled(f"{css}.x{{display:none}}", f'<p class="x">Decoy</p>{html}')
    assert "Kept" in text
    assert "Decoy" not in text


@pytest.mark.parametrize(
    ("css", "html"),
    [
        (".k{display:none}#r:checked ~ .other{display:block}", PAIR),
        (".k{display:none!important}#r:checked ~ .k{display:block}", PAIR),
        (".k{display:none}.k:hover{color:red}", PAIR),
        (".menu .k{display:none}.menu:hover .k{display:block}", f'<div class="menu">{PAIR}</div>'),
        (".i:nth-child(3){display:none}", ITEMS.format("w")),
    ],
)
def test_what_no_click_opens_and_menus_go(css, html):
    text = styled(css, html)
    assert text.startswith(SHOWN)
    assert "Kept" not in text


@pytest.mark.parametrize(
    ("css", "html"),
    [
        (":not(:defined){display:none}", "<x-a>Kept</x-a>"),
        ("x-a{visibility:hidden}", "<x-a>Kept</x-a>"),
        ("[v-cloak]{display:none}", "<p v-cloak>Kept</p>"),
        (".k:not(.is-loaded){display:none}", PAIR),
        ("html:not(.js) .k{display:none}", PAIR),
        (".no-js div{display:none}", f'<html class="no-js">{PAIR}'),
        ("img[loading]{opacity:0}", '<img loading="lazy" src="/a.png" alt="Kept">'),
    ],
)
def test_what_is_hidden_only_until_the_page_has_loaded_stays(css, html):
    assert "Kept" in styled(css, html)


@pytest.mark.parametrize(
    "css",
    [
        "".join(f"li:has(~ li ~ b[a{n}]){{display:none}}" for n in range(3000)),
        "".join(f"ul:has(li:nth-child({n + 50_000}) ~ li) .i{{display:none}}" for n in range(3000)),
        "".join(f".i:nth-last-of-type({n + 50_000}){{display:none}}" for n in range(3000)),
        "".join(f"[a{n}]{{display:none}}" for n in range(50_000)),
        ".i{opacity:0}" * 3000 + "".join(f"[a{n}]:hover{{opacity:1}}" for n in range(3000)) + ".i{opacity:1}",
        ".i{" + "&&,&&{" * 5000 + "display:none",
        "@layer a{" * 100_000 + ":is(" * 100_000 + "{display:none}",
    ],
    ids=["has", "has within has", "counting", "many", "overrides", "doubling", "deep"],
)
def test_costly_rules_take_bounded_time_and_lose_no_text(css):
    started = time.process_time()
    text = styled(css, "<ul>" + '<li class="i">word' * 10_000 + "</ul>")
    assert time.process_time() - started < 5
    assert text.count("word") == 10_000


def test_costly_rules_do_not_keep_a_plain_one_from_applying():
    css = "".join(f".i:nth-last-of-type({n + 50_000}),[a{n}]{{display:none}}" for n in range(3000))
    text = styled(css + ".x{display:none}", BOX + "<ul>" + '<li class="i">word' * 5000 + "</ul>")
    assert "Kept" in text
    assert "Decoy" not in text


def random_selector(rng, depth=0):
    def compound():
        parts = [rng.choice(["", "", "p", "div", "*"])]
        for _ in range(rng.randint(not parts[0], 2)):
            if depth < 2 and rng.random() < 0.4:
                arms = ", ".join(random_selector(rng, depth + 1) for _ in range(rng.randint(1, 2)))
                parts.append(f":{rng.choice(['is', 'where', 'not'] + ['has'] * (not depth))}({arms})")
            else:
                parts.append(
                    rng.choice([".a", ".b", ".no", "#i", "#no", r".c\,d", r".\61 ", '[t="), .no"]', ":first-child"])
                )
        return "".join(parts)

    return compound() + "".join(rng.choice([" ", ">", " ~ ", "+"]) + compound() for _ in range(rng.randint(0, 1)))


def test_ruling_selectors_out_by_their_names_never_changes_what_matches():
    rng, matched = random.Random(1), 0
    page = turbohtml.parse('<div class="a"><p class="b c,d" t="), .no"></p><div id="i"><p class="a b"></div><p></div>')
    for _ in range(2000):
        whole = ",".join(random_selector(rng) for _ in range(rng.randint(1, 2)))
        found = set()
        for selector, subjects in selectors.possible(whole, {".a", ".b", ".c,d", "#i"}.__contains__):
            for element in page.select(selector):
                names = {f"#{element.attr('id')}", *(f".{name}" for name in (element.attr("class") or "").split())}
                assert not subjects or names.intersection(subjects), whole
                found.add(element)
        assert found == set(page.select(whole)), whole
        matched += bool(found)
    assert matched > 500


def test_every_rule_is_found_in_its_own_block_whatever_strings_and_comments_hold():
    noise = ['content:"}";', "content:'{;\\'';", "/* } .z{display:none} */", "background:url(a/*}.png);", "top:0;", ""]
    rng, total = random.Random(2), 0

    def block(selector, applies, depth, expected):
        css = ""
        for _ in range(rng.randint(0, 3)):
            css += rng.choice(noise) if selector else ""
            kind = rng.choice(["hide", "rule", "rule", "@media print", "@media screen", "@layer a"])
            if kind == "hide" and selector:
                css += f"display:none;order:{(mark := rng.random())};"
                expected.update([(selector, str(mark))] * applies)
            elif kind == "rule" and depth < 4:
                name = f".n{rng.randrange(99)}"
                css += (
                    f"{name}{{{block(f':is({selector}) {name}' if selector else name, applies, depth + 1, expected)}}}"
                )
            elif kind[0] == "@" and depth < 4:
                css += f"{kind}{{{block(selector, applies and 'print' not in kind, depth + 1, expected)}}}"
        return css

    for _ in range(500):
        expected = set()
        sheets = [StyleSheet(block("", True, 0, expected)) for _ in range(2)]
        found = {
            (rule.block.selector, item.removeprefix("order:"))
            for rule in StyleRules(sheets).declaring(MAY_HIDE, lambda name: True)
            for item in rule.declarations.split(";")
            if item.startswith("order:")
        }
        assert found == expected, sheets
        total += len(found)
    assert total > 300


@pytest.mark.parametrize("selector", [".w span:not(:first-child)", ".w span:nth-child(n+2)", ".w span ~ span"])
def test_the_rest_of_a_series_goes_when_nothing_could_open_it(selector):
    html = f'<style>{selector}{{display:none}}</style><p class="w"><span>49 EUR</span> <span>19 EUR</span></p>'
    assert webreach.extract(html, content_type="text/html", view="full").markdown == "49 EUR"
