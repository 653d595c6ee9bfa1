import pytest

from tests.extraction.html.markup import markdown, read_back

MATHML = "<math><msup><mi>x</mi><mn>2</mn></msup></math>"
ANNOTATED = '<math><semantics><mi>x2</mi><annotation encoding="application/x-tex">x^{2}</annotation></semantics></math>'
TYPESETTERS = {
    "katex": f'<span class="katex"><span class="katex-mathml">{ANNOTATED}</span>'
    f'<span class="katex-html">x2</span></span>',
    "katex without mathml": '<span data-tex="x^{2}"><span class="katex">'
    '<span class="katex-html">x2</span></span></span>',
    "mathjax 2": f'<span class="MathJax_Preview">x2</span><span class="MathJax"><nobr>x2</nobr>{MATHML}</span>'
    '<script type="math/tex">x^{2}</script>',
    "mathjax 3": f"<mjx-container><svg></svg><mjx-assistive-mml>{MATHML}</mjx-assistive-mml></mjx-container>",
    "mathjax 4": '<mjx-container><mjx-math data-latex="x^{2}"><mjx-c>x</mjx-c>'
    "<mjx-c>2</mjx-c></mjx-math></mjx-container>",
    "mediawiki": '<span class="mwe-math-element"><span style="display: none;"><math alttext="{\\displaystyle x^{2}}">'
    "<mi>x</mi></math></span>"
    '<img class="mwe-math-fallback-image-inline" src="/x.svg" alt="{\\displaystyle x^{2}}"></span>',
    "sphinx": '<span class="math notranslate">\\(x^{2}\\)</span>',
    "sphinx images": '<img class="math" src="/x.png" alt="x^{2}">',
    "pandoc for katex": '<span class="math inline">x^{2}</span>',
    "github": '<math-renderer class="js-inline-math">$x^{2}$</math-renderer>',
    "wordpress": '<img src="https://s.test/latex.php?latex=x%5E%7B2%7D&amp;bg=fff" alt="">',
    "mathml": MATHML,
    "prefixed mathml": "<mml:math><mml:msup><mml:mi>x</mml:mi><mml:mn>2</mml:mn></mml:msup></mml:math>",
    "source in the text": "$x^{2}$",
}


@pytest.mark.parametrize("html", TYPESETTERS.values(), ids=TYPESETTERS)
def test_a_formula_is_written_once_as_tex(html):
    assert markdown(f"<p>So {html} grows.</p>") == "So $x^{2}$ grows."


@pytest.mark.parametrize(
    "html",
    [
        '<script type="math/tex; mode=display">a_1 *\n b % why\n</script>',
        '<div class="arithmatex">\\[\na_1 * b\n\\]</div>',
        '<math display="block" alttext="a_1 * b"><mi>a</mi></math>',
    ],
)
def test_a_displayed_formula_is_a_block(html):
    assert markdown(f"<div>So {html} holds.</div>") == "So\n\n$$a_1 * b$$\n\nholds."


@pytest.mark.parametrize(
    ("mathml", "tex"),
    [
        (
            "<mfrac><mrow><mi>a</mi><mo>+</mo><mn>1</mn></mrow><msqrt><mi>b</mi></msqrt></mfrac>",
            r"\frac{a+1}{\sqrt{b}}",
        ),
        (
            "<munderover><mo>∑</mo><mi>i</mi><mi>n</mi></munderover><mi>sin</mi><mo>&#x2061;</mo><mi>θ</mi>",
            r"\sum_{i}^{n}\sin θ",
        ),
        ("<mroot><mi>x</mi><mn>3</mn></mroot><mover><mi>v</mi><mo>→</mo></mover>", r"\sqrt[3]{x}\vec{v}"),
        ("<msup><mrow><mi>a</mi><mi>b</mi></mrow><mn>2</mn></msup><mtext> if </mtext>", r"{ab}^{2}\text{ if }"),
        ("<mfenced><mi>a</mi><mi>b</mi></mfenced>", "(a,b)"),
        ("<mmultiscripts><mi>C</mi><mprescripts/><mn>6</mn><mn>14</mn></mmultiscripts>", "{}_{6}^{14}C"),
        (
            "<mtable><mtr><mtd><mn>1</mn></mtd><mtd><mn>2</mn></mtd></mtr><mtr><mtd><mn>3</mn></mtd></mtr></mtable>",
            r"\begin{matrix}1 & 2 \\ 3\end{matrix}",
        ),
    ],
)
def test_mathml_keeps_its_structure(mathml, tex):
    assert markdown(f"<math>{mathml}</math>") == f"${tex}$"


def test_tex_that_awaits_its_typesetter_is_not_escaped():
    assert markdown(r"<p>Let \(a_{i}^*\) be \[\{x\} = \frac{1}{2}\] for $5 *or* $6.") == (
        r"Let \(a_{i}^*\) be \[\{x\} = \frac{1}{2}\] for $5 \*or\* $6."
    )


def test_a_formula_cannot_carry_html_or_a_link():
    text = markdown('<math alttext="<img src=x>[a](b)"></math> $\\alpha &lt;b&gt; [a](b)$')
    assert [element.tag for element in read_back(text).select("*")] == ["p"]


def test_text_beside_elements_in_mathml_is_kept():
    assert markdown("<math><msqrt>2<mi>x</mi></msqrt></math>") == r"$\sqrt{2x}$"


def test_the_source_on_a_box_is_not_repeated_for_each_of_many_formulas_in_it():
    assert markdown('<p data-tex="x^{2}">' + "<math><mi>y</mi></math> " * 9) == " ".join(["$y$"] * 9)
