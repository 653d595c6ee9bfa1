import re

import pytest

from tests.extraction.html.markup import markdown

EXPECTED = "```python\nif ready:\n    go(1)\n\nstop()\n```"
LINES = ["if ready:", "    go(1)", "", "stop()"]
CODE = "\n".join(LINES)


def each(template, between=""):
    return between.join(template.format(n=n, line=line, filled=line or "<br>") for n, line in enumerate(LINES, 1))


HIGHLIGHTERS = {
    "plain": f'<pre><code class="language-python">\n{CODE}\n\n</code></pre>',
    "sphinx inline numbers": '<div class="highlight-python notranslate"><div class="highlight"><pre><span></span>'
    + each('<span class="linenos"> {n}</span>{line}\n')
    + "</pre></div></div>",
    "mkdocs material": '<div class="language-python highlight"><table class="highlighttable"><tbody><tr>'
    '<td class="linenos"><div class="linenodiv"><pre>1\n2\n3\n4</pre></div></td><td class="code"><div><pre><code>'
    + each('<span id="__span-0-{n}"><a id="l{n}" href="#l{n}"></a>{line}\n</span>')
    + '</code><button class="md-clipboard" title="Copy"></button></pre></div></td></tr></tbody></table></div>',
    "docusaurus": '<div class="language-python codeBlockContainer_Ckt0"><div><pre class="prism-code language-python">'
    '<code class="codeBlockLines_e6Vv codeBlockLinesWithNumbering_o6Pm">'
    + each('<span class="token-line"><span class="codeLineNumber_Tfdd"></span><span>{line}</span><br></span>')
    + '</code></pre><div class="buttonGroup__atx"><button>Toggle word wrap</button></div></div></div>',
    "chroma table": '<div class="highlight"><div class="chroma"><table class="lntable"><tr><td class="lntd">'
    '<pre class="chroma"><code>'
    + each('<span class="lnt">{n}\n</span>')
    + '</code></pre></td><td class="lntd"><pre class="chroma"><code data-lang="python">'
    + each('<span class="line"><span class="cl">{line}\n</span></span>')
    + "</code></pre></td></tr></table></div></div>",
    "chroma inline styles": '<pre><code data-lang="python">'
    + each('<span style="display:flex"><span style="user-select:none">{n}</span><span>{line}\n</span></span>')
    + "</code></pre>",
    "rouge": '<div class="language-python highlighter-rouge"><div class="highlight"><pre class="highlight"><code>'
    '<table class="rouge-table"><tbody><tr><td class="rouge-gutter gl"><pre class="lineno">1\n2\n3\n4\n</pre></td>'
    f'<td class="rouge-code"><pre>{CODE}\n</pre></td></tr></tbody></table></code></pre></div></div>',
    "hexo": '<figure class="highlight python"><table><tr><td class="gutter"><pre>'
    + each('<span class="line">{n}</span><br>')
    + '</pre></td><td class="code"><pre>'
    + each('<span class="line">{line}</span><br>')
    + "</pre></td></tr></table></figure>",
    "prism": f'<div class="code-toolbar"><pre class="line-numbers language-python"><code>{CODE}'
    '<span aria-hidden="true" class="line-numbers-rows"><span></span></span></code></pre>'
    '<div class="toolbar"><button class="copy-to-clipboard-button"><span>Copy</span></button></div></div>',
    "shiki": '<div class="language-python vp-adaptive-theme"><button class="copy"></button>'
    '<span class="lang">python</span><pre class="shiki"><code>'
    + each('<span class="line">{line}</span>', "\n")
    + '</code></pre><div class="line-numbers-wrapper" aria-hidden="true">'
    + each('<span class="line-number">{n}</span><br>')
    + "</div></div>",
    "shiki minified": '<pre data-language="python"><code>' + each('<span class="line">{line}</span>') + "</code></pre>",
    "expressive code": '<pre data-language="python"><code>'
    + each(
        '<div class="ec-line"><div class="gutter"><div class="ln">{n}</div></div><div class="code">{filled}</div></div>'
    )
    + "</code></pre>",
    "highlight.js numbers": '<pre><code class="hljs python"><table class="hljs-ln"><tbody>'
    + each(
        '<tr><td class="hljs-ln-line hljs-ln-numbers" data-line-number="{n}">'
        '</td><td class="hljs-ln-line hljs-ln-code">{line}</td></tr>'
    )
    + "</tbody></table></code></pre>",
    "react syntax highlighter": '<pre><code class="language-python">'
    + each('<span class="comment linenumber react-syntax-highlighter-line-number">{n}</span><span>{line}\n</span>')
    + "</code></pre>",
    "codemirror 5": '<div class="CodeMirror" data-lang="python"><textarea></textarea><div class="CodeMirror-measure">'
    '<pre>xxxxxxxxxx</pre></div><div class="CodeMirror-code">'
    + each(
        '<div><div class="CodeMirror-gutter-wrapper"><div>{n}</div></div>'
        '<pre class="CodeMirror-line"><span>{line}\u200b</span></pre></div>'
    )
    + "</div></div>",
    "codemirror 6": '<div class="cm-editor"><div class="cm-gutters">'
    + each("<div>{n}</div>")
    + '</div><div class="cm-content" data-language="python">'
    + each('<div class="cm-line">{filled}</div>')
    + "</div></div>",
    "github readme": f'<div class="highlight highlight-source-python"><pre>{CODE}</pre></div>',
    "github gist": '<table class="highlight" data-tagsearch-lang="Python">\n'
    + each('<tr>\n<td class="blob-num" data-line-number="{n}"></td>\n<td class="blob-code">{line}</td>\n</tr>', "\n")
    + "\n</table>",
    "mediawiki": f'<div class="mw-highlight mw-highlight-lang-python mw-content-ltr"><pre>{CODE}\n</pre></div>',
    "pandoc": '<div class="sourceCode"><pre class="sourceCode python"><code class="sourceCode python">'
    + each('<span id="cb1-{n}"><a href="#cb1-{n}" aria-hidden="true"></a>{line}</span>', "\n")
    + "</code></pre></div>",
    "syntaxhighlighter source": f'<pre class="brush: python; title: ; notranslate">{CODE}</pre>',
    "syntaxhighlighter": '<div class="syntaxhighlighter python"><table><tr><td class="gutter">'
    + each('<div class="line">{n}</div>')
    + '</td><td class="code"><div class="container">'
    + each('<div class="line number{n}"><code>{line}</code></div>').replace("    ", "&nbsp;" * 4)
    + "</div></td></tr></table></div>",
    "geshi": '<pre class="python"><ol>' + each('<li class="li1"><div class="de1">{line}</div></li>') + "</ol></pre>",
    "line breaks": '<p><code class="lang-python">'
    + each("{line}", "<br>\n").replace("    ", "&nbsp;" * 4)
    + "</code></p>",
    "doxygen": '<div class="fragment" data-lang="python">'
    + each('<div class="line"><a id="l{n}"></a><span class="lineno">    {n}</span>{line}</div>', "\n")
    + "\n</div>",
    "unnamed gutter": f'<table><tr><td><pre>1\n2\n3\n4</pre></td><td><pre lang="python">{CODE}</pre></td></tr></table>',
    "unnamed numbers": '<pre lang="python">' + each('<a href="#L{n}">{n}</a>{line}\n') + "</pre>",
    "self links": '<pre lang="python">' + each('<a class="l" name="{n}" href="#{n}">{n}</a>{line}\n') + "</pre>",
    "pasted from an editor": '<div data-lang="python" style="font-family:monospace">'
    + each("<div>{filled}</div>").replace("    ", "&nbsp;" * 4)
    + "</div>",
    "unnamed boxes": '<pre lang="python">' + each("<div><div>{n}</div><div>{filled}</div></div>") + "</pre>",
    "unnamed columns": '<pre lang="python">' + each("<div><span>{n}</span><div>{line}\n</div></div>") + "</pre>",
    "chat answer": '<pre><div class="box"><div class="code-header"><span>python</span><button>Copy code</button></div>'
    f'<div><code class="hljs language-python">{CODE}\n</code></div></div></pre>',
    "windows line ends": f'<pre class="language-python">{CODE}</pre>'.replace("\n", "\r\n"),
}


@pytest.mark.parametrize("html", HIGHLIGHTERS.values(), ids=HIGHLIGHTERS)
def test_code_keeps_its_lines_and_language_and_loses_its_gutter(html):
    assert markdown(html) == EXPECTED


@pytest.mark.parametrize(
    "token", ["hljs-number", "token number", "m", "mi", "num", "cm-number", "number", "tok-num", "line-content"]
)
def test_a_number_that_starts_a_line_of_code_is_not_a_gutter(token):
    html = f'<pre>x = [\n<span class="{token}">1</span>,\n<span class="{token}">2</span>\n]</pre>'
    assert markdown(html) == "```\nx = [\n1,\n2\n]\n```"


GUTTERS = [
    '<span class="LineNr">{n} </span>',
    '<span class="hl lin">    {n} </span>',
    '<span class="source-line-no">00{n}</span>',
    '<span class="pr-4 select-none">{n}</span>',
    '<span style="-webkit-user-select: none">{n}</span>',
    '<span aria-hidden="true">{n}</span>',
    '<span data-line-number="{n}">{n}</span>',
    '<a href="#L{n}">{n}</a>',
    '<a id="listing-2-line-{n}">{n}</a>',
]
ROWS = {
    "lines": ("<pre>{}</pre>", "<b>{n}</b> {words}\n"),
    "breaks": ("<pre>{}</pre>", "<span>{n}</span> {words}<br>"),
    "links to sections": ("<pre>{}</pre>", '<a href="#section-{n}">{n}</a> {words}\n'),
    "targets": ("<pre>{}</pre>", '<a name="{n}">{n}</a> {words}\n'),
    "figures of one width": ("<pre>{}</pre>", '<span class="tabular-nums">{n}</span> {words}\n'),
    "timeline": ("<pre>{}</pre>", '<span class="timeline-number">{n}</span> {words}\n'),
    "named as codes": ("<pre>{}</pre>", '<span class="status-code-number">{n}</span> {words}\n'),
    "a div for each line": ('<pre><code class="language-basic">{}</code></pre>', "<div><b>{n}</b> {words}</div>"),
    "spans side by side": ("<pre>{}</pre>", "<div><span>{n}</span><span>{words}</span></div>"),
    "boxes side by side": ("<pre>{}</pre>", "<div><div>{n}</div><div>{words}</div></div>"),
    "a table inside": ("<pre><table>{}</table></pre>", "<tr><td>{n}</td><td>{words}</td></tr>"),
}
WORDS = ["Unauthorized", "Payment Required", "Forbidden"]


@pytest.mark.parametrize("first", [1, 41])
@pytest.mark.parametrize("gutter", GUTTERS)
def test_numbers_that_are_marked_as_a_gutter_go(gutter, first):
    html = "".join(f"{gutter.format(n=n)}{words}\n" for n, words in enumerate(WORDS, first))
    assert markdown(f"<pre>{html}</pre>").splitlines()[1:-1] == WORDS


@pytest.mark.parametrize("first", [0, 1, 401, 2019, 8080])
@pytest.mark.parametrize(("block", "row"), ROWS.values(), ids=ROWS)
def test_numbers_that_merely_count_stay_with_their_lines(block, row, first):
    html = block.format("".join(row.format(n=n, words=words) for n, words in enumerate(WORDS, first)))
    assert markdown(html).splitlines()[1:-1] == [f"{n} {words}" for n, words in enumerate(WORDS, first)]


def test_numbers_that_a_named_language_cannot_hold_are_a_gutter():
    lines = "<div><span>1</span><span>cd app</span></div><div><span>2</span><span>make</span></div>"
    assert markdown(f'<pre data-lang="sh">{lines}</pre>') == "```sh\ncd app\nmake\n```"
    assert markdown(f'<pre data-lang="basic">{lines}</pre>') == "```basic\n1 cd app\n2 make\n```"


def test_one_line_of_source_loses_the_column_beside_it():
    html = '<table><tr><td><pre>1</pre></td><td><pre><span class="n">go</span>()</pre></td></tr></table>'
    assert markdown(html) == "```\ngo()\n```"


def test_a_number_without_a_value_does_not_make_a_gutter():
    assert markdown("<pre><b>1</b> on\n<b>2</b>\n<b>3</b> off</pre>") == "```\n1 on\n2\n3 off\n```"


def test_line_numbers_that_a_program_jumps_to_stay():
    html = '<pre><span class="lineno">10</span> PRINT X\n<span class="lineno">20</span> GOTO 10</pre>'
    assert markdown(html) == "```\n10 PRINT X\n20 GOTO 10\n```"


@pytest.mark.parametrize(
    ("rows", "numbers"),
    [
        ("<tr><td>401</td><td><code>Unauthorized</code></td></tr>", ["401"]),
        ("<tr><td>1</td><td><pre>make install</pre></td></tr>", ["1"]),
        ("<tr><td><pre>2019\n2020</pre></td><td><pre lang='sh'>old\nnew</pre></td></tr>", ["2019", "2020"]),
        ("<tr><td><pre>1\n2</pre></td><td><pre>Ada\nBen</pre></td></tr>", ["1", "2"]),
        ("<tr><td class=line-no>1</td><td class=line-item>Bolt<tr><td class=line-no>2<td>Nut", ["1", "2"]),
        ("<tr><td class=line-no>1<td>40<td class=code>B-a<tr><td class=line-no>2<td>75<td>N-b", ["1", "40", "2", "75"]),
        ("<tr><td class=lineno>10<td class=code>PRINT X<tr><td class=lineno>20<td class=code>END", ["10", "20"]),
    ],
)
def test_a_cell_of_numbers_that_is_no_gutter_stays(rows, numbers):
    assert re.findall(r"\d+", markdown(f"<table>{rows}</table>")) == numbers


def test_output_that_only_counts_is_not_a_gutter():
    assert markdown("<pre><span>1</span>\n<span>2</span>\n<span>3</span></pre>") == "```\n1\n2\n3\n```"


def test_a_gutter_does_not_join_a_line_that_is_a_number():
    assert markdown('<pre><code><span class="line"><span class="ln">7</span>1</span></code></pre>') == "```\n1\n```"


def test_the_first_line_keeps_its_indent_after_a_blank_one():
    assert markdown('<pre><code>\n  <span class="token number">1</span>\n  2</code></pre>') == "```\n  1\n  2\n```"


def test_tokens_named_like_page_furniture_stay():
    html = (
        "<pre>"
        '<span class="comment line">// a</span>\n<span class="token selector">.b</span> <span class="meta">@c</span>'
        "</pre>"
    )
    assert markdown(html) == "```\n// a\n.b @c\n```"


def test_a_fence_is_longer_than_any_inside_it():
    assert markdown("<pre>````\nx\n````</pre>") == "`````\n````\nx\n````\n`````"


def test_a_language_attribute_cannot_add_markdown():
    assert markdown('<pre data-lang="a\n```\n# b">x</pre>') == "```\nx\n```"


def test_the_language_of_the_page_is_not_that_of_its_code():
    assert markdown('<div class="lang-en"><div><pre>x</pre></div></div>') == "```\nx\n```"


def test_code_in_a_quotation_in_a_list_is_indented_on_every_line():
    html = "<ol><li>Run<blockquote><pre>a\n\n  b</pre></blockquote></li></ol>"
    assert markdown(html) == "1. Run\n\n   > ```\n   > a\n   >\n   >   b\n   > ```"


def test_a_numbered_table_of_data_is_not_code():
    html = "<table><tr><td>1</td><td><code>open</code></td></tr><tr><td>2</td><td><code>shut</code></td></tr></table>"
    assert markdown(html).endswith("| 1 | `open` |\n| 2 | `shut` |")


def test_inline_code_that_wraps_in_the_source_stays_inline():
    assert markdown("<p>Run <code>git\n  log</code> now.</p><ul><li><code>git\n  diff</code></li></ul>") == (
        "Run `git log` now.\n\n- `git diff`"
    )


def test_a_wrapped_source_line_in_code_that_breaks_by_br_keeps_its_space():
    assert markdown("<code>f(a,\n b);<br>\ng();</code>") == "```\nf(a, b);\ng();\n```"


def test_a_block_keeps_its_file_name():
    html = '<figure><figcaption>app.py</figcaption><pre class="language-python">go()</pre></figure>'
    assert markdown(html) == "app.py\n\n```python\ngo()\n```"


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        (
            '<dl><dt class="sig sig-object py" id="f"><em class="property">async </em><span>f</span>(<em>*args</em>)'
            ' → <a href="t.html">list[int]</a><a class="reference" href="s.html"><span class="viewcode-link">[source]'
            '</span></a><a class="headerlink" href="#f">¶</a></dt><dd><p>Runs.</p></dd></dl>',
            "`async f(*args) → list[int]`\n\nRuns.",
        ),
        (
            '<details><summary><section id="method.len"><a class="src rightside" href="s.html">Source</a>'
            '<a href="#method.len" class="anchor">§</a><h4 class="code-header">pub fn <a href="#method.len">len</a>'
            '(&amp;self) -&gt; <a href="u.html">usize</a><div class="where">where T: Sized</div></h4></section>'
            "</summary><div>Counts.</div></details>",
            "#### `pub fn len(&self) -> usize where T: Sized`\n\nCounts.",
        ),
        (
            '<div class="member-signature">'
            '<span class="modifiers">public</span>&nbsp;<a href="L.html">List</a>&lt;E&gt;'
            "&nbsp;<span>of</span><wbr>(int&nbsp;n,\n int&nbsp;m)</div>"
            '<dl class="notes"><dt>Returns:</dt><dd>a list</dd></dl>',
            "`public List<E> of(int n, int m)`\n\n**Returns:**\n\na list",
        ),
    ],
    ids=["sphinx", "rustdoc", "javadoc"],
)
def test_a_signature_is_one_piece_of_code(html, expected):
    assert markdown(html) == expected
