import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.extraction.html.markup import PROSE, document, read_back
from tests.extraction.html.prepare.test_embedded import json_ld
from webreach.extraction.html.convert import convert_html

MARK = "\n\n## From the page's data\n\n"
OFFER = {"price": "1299.00", "priceCurrency": "EUR", "availability": "https://schema.org/InStock"}
KETTLE = {"@type": "Product", "name": "Copper Kettle", "offers": OFFER}
PRICED = "- Price: 1299 EUR\n- Availability: in stock"


def added(data, shown="", view="full"):
    html = f"<title>Copper Kettle | Shop</title><h1>Copper Kettle</h1>{f'<p>{PROSE}</p>' * 3}{shown}"
    return document(html + (data if isinstance(data, str) else json_ld(data)), view).markdown.partition(MARK)[2]


def named(kind, **more):
    return {"@type": kind, "name": "Copper Kettle", **more}


@pytest.mark.parametrize(
    "data",
    [
        KETTLE,
        {"@graph": [{"@type": "WebPage", "mainEntity": KETTLE}, {**KETTLE, "name": "Lid", "offers": {"price": 9}}]},
        {"@graph": [named("Product", offers={"@id": "#o"}), {"@type": "Offer", "@id": "#o", **OFFER}]},
        named("Product", offers={**OFFER, "price": None, "priceSpecification": {"price": 1299}}),
        '<div itemscope itemtype="https://schema.org/Product"><meta itemprop="name" content="Copper Kettle">'
        '<div itemprop="offers" itemscope itemtype="https://schema.org/Offer"><meta itemprop="price" content="1299">'
        '<meta itemprop="priceCurrency" content="EUR"><link itemprop="availability" href="http://schema.org/InStock">'
        '</div><div itemprop="isRelatedTo" itemscope itemtype="https://schema.org/Product">'
        '<meta itemprop="price" content="9"></div></div>',
        '<meta property="product:price:amount" content="1.299,00">'
        '<meta property="product:price:currency" content="EUR">'
        '<meta property="og:availability" content="in stock">',
    ],
)
@pytest.mark.parametrize("view", ["main", "full"])
def test_a_price_that_the_text_lacks_is_given(data, view):
    assert added(data, view=view) == PRICED


@pytest.mark.parametrize("price", ["€1,299.00", "1.299,00 €", "1 299 €", "EUR 1299", "1.299,-"])
def test_what_the_text_gives_is_not_repeated(price):
    assert added(KETTLE, f"<p>{price}. In stock.</p>") == ""


@pytest.mark.parametrize("shown", ["€11,299.00", "€1,299.50", '<a href="/1299">Lid</a>'])
def test_another_number_does_not_pass_for_the_price(shown):
    assert added(KETTLE, f"<p>{shown}</p>") == PRICED


def test_variants_are_listed_where_they_differ_and_within_bounds():
    def variant(n):
        return {
            "name": f"{n} l",
            "offers": {**OFFER, "price": 20 + n, "availability": "SoldOut" if n == 2 else "InStock"},
        }

    assert added(named("ProductGroup", hasVariant=[variant(1), variant(2)])) == (
        "- Price: 21 to 22 EUR\n- Offers:\n  - 1 l: 21 EUR, in stock\n  - 2 l: 22 EUR, sold out"
    )
    assert added(named("ProductGroup", hasVariant=[*map(variant, range(100))])).endswith("- and 80 more")


HOURS = {"dayOfWeek": ["https://schema.org/Monday", "Friday"], "opens": "09:00:00", "closes": "17:30:00"}
ADDRESS = {"streetAddress": "4 North Quay", "addressLocality": "Skarra"}


@pytest.mark.parametrize(
    ("data", "lines", "shown"),
    [
        (
            named(
                "Product",
                offers={"lowPrice": 5, "highPrice": 9.5},
                aggregateRating={"ratingValue": 4.6, "reviewCount": 31},
            ),
            "- Price: 5 to 9.50\n- Rating: 4.6 out of 5 (31 reviews)",
            "$5 to $9.50. 4,6 (31)",
        ),
        (
            named("MusicEvent", startDate="2031-03-04T19:30:00+01:00", location={"name": "Mill", "address": ADDRESS}),
            "- Starts: 2031-03-04 19:30 +01:00\n- Place: Mill, 4 North Quay, Skarra",
            "March 4, 2031 at 7:30 pm, the Mill, 4 North Quay",
        ),
        (
            named(
                "Recipe", totalTime="PT90M", recipeIngredient=["2 leeks"], recipeInstructions=[{"text": "Boil them."}]
            ),
            "- Total time: 1 h 30 min\n- Ingredients:\n  - 2 leeks\n- Steps:\n  1. Boil them.",
            "90 minutes. 2 leeks. Boil them.",
        ),
        (
            named(
                "JobPosting",
                baseSalary={"currency": "GBP", "value": {"minValue": 4e4, "maxValue": 5e4, "unitText": "YEAR"}},
            ),
            "- Pay: 40000 to 50000 GBP per year",
            "£40k to £50,000",
        ),
        (
            named("CafeOrCoffeeShop", address=ADDRESS, telephone="+44 1632 960123", openingHoursSpecification=HOURS),
            "- Address: 4 North Quay, Skarra\n- Phone: +44 1632 960123\n- Hours: Monday, Friday 09:00-17:30",
            "4 North Quay. (01632) 960-123. Open 9am to 5:30pm.",
        ),
    ],
)
def test_each_kind_of_subject_gives_what_the_text_lacks(data, lines, shown):
    assert added(data) == lines
    assert added(data, f"<p>{shown}</p>") == ""


@pytest.mark.parametrize(
    "data",
    [
        {**KETTLE, "name": "Iron Pan"},
        {**KETTLE, "name": "Copper Kettle Lid", "url": "https://site.test/lid"},
        [{**KETTLE, "name": f"Copper Kettle {size}"} for size in ("Mini", "Maxi", "Pro")],
        {"@type": "ItemList", "itemListElement": [KETTLE]},
        [{"@type": "NewsArticle"}, {"@type": "Organization", "name": "The Gazette", "telephone": "01632 960123"}],
        {"@type": "Store", "name": "Shop", "telephone": "01632 960123"},
    ],
)
def test_nothing_is_said_of_other_things(data):
    assert added(data) == ""


FIRM = {"@type": "Plumber", "@id": "#f", "name": "Hart", "address": ADDRESS, "openingHours": "Mo-Fr 08:00-17:00"}
BRANCH = {**FIRM, "@id": "#b", "address": {"streetAddress": "1 Mill Lane", "addressLocality": "Holm"}}
CONTACT = "- Address: 4 North Quay, Skarra\n- Hours: Mo-Fr 08:00-17:00"
REPAIR = {"@type": "Service", "name": "Boiler repair"}


@pytest.mark.parametrize(
    ("path", "data", "lines"),
    [
        ("/boilers", {**FIRM, "aggregateRating": {"ratingValue": 4.5}}, CONTACT),
        ("/boilers", [{**REPAIR, "provider": {"@id": "#f"}}, BRANCH, FIRM], CONTACT),
        ("/services/boilers", [{"@type": "Article"}, {**FIRM, "@type": "Organization"}], CONTACT),
        ("/locations/skarra", [BRANCH, FIRM], CONTACT),
        (
            "/contact",
            [FIRM, BRANCH],
            "- Branches:\n  - Hart; 4 North Quay, Skarra; Mo-Fr 08:00-17:00\n"
            "  - Hart; 1 Mill Lane, Holm; Mo-Fr 08:00-17:00",
        ),
        ("/blog/boilers", FIRM, ""),
        ("/boilers", [FIRM, {**BRANCH, "name": "Rival"}], ""),
        ("/boilers", [FIRM, {**REPAIR, "@type": "Product"}], ""),
    ],
)
def test_a_business_is_described_on_the_pages_about_its_work(path, data, lines):
    html = f"<h1>Boiler repair</h1>{f'<p>{PROSE}</p>' * 3}{json_ld(data)}"
    assert convert_html(html, url=f"https://site.test{path}", view="full").markdown.partition(MARK)[2] == lines


@pytest.mark.parametrize(
    ("data", "lines"),
    [
        (named("Product", offers={"price": 0.004}), "- Price: 0.004"),
        (named("Product", offers={"price": 0}), ""),
        (named("Event", offers={"price": "0.00"}), "- Price: free"),
        (
            [named("ProductGroup"), {**KETTLE, "name": "Large and green", "isVariantOf": {"@id": "#g"}}],
            PRICED,
        ),
        (
            named("Recipe", totalTime="P1DT0.5H", recipeInstructions="Stir.\nWait.\nStir."),
            "- Total time: 24 h 30 min\n- Steps:\n  1. Stir.\n  2. Wait.\n  3. Stir.",
        ),
        (
            '<div itemscope itemtype="https://schema.org/WebPage">'
            '<p itemprop="about" itemscope itemtype="https://schema.org/Cafe">'
            '<a itemprop="telephone" href="tel:01632960123">Call</a></p></div>',
            "- Phone: 01632960123",
        ),
    ],
)
def test_less_usual_data_is_given_faithfully(data, lines):
    assert added(data) == lines


def test_values_stay_text():
    text = added(named("Store", address="x\n# Title [a](https://a.test) &lt;img src=x&gt; \x1b[2J" + "y" * 9000))
    assert len(text) < 300 and "\x1b" not in text and not read_back(text).select("h1,a,img")


KEYS = (
    "offers price lowPrice priceSpecification availability hasVariant name aggregateRating ratingValue reviewCount url "
    "startDate location address telephone openingHours openingHoursSpecification opens closes baseSalary value color "
    "totalTime recipeYield recipeIngredient recipeInstructions itemListElement comment author text wordCount hasPart "
    "cssSelector isAccessibleForFree @id"
)
OBJECTS = st.recursive(
    st.sampled_from([None, False, -1, 1e999, "", "²", "1.2.3,4", "9" * 5000, "PT1M", "1:1", "\0\ud800", "#a", PROSE]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=5),
    max_leaves=10,
)


@given(OBJECTS)
@settings(max_examples=100)
def test_data_of_any_shape_is_survived(value):
    added(named("Product") | {key: value for key in KEYS.split() if key != "name"}).encode()
