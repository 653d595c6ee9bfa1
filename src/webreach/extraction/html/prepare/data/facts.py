"""The facts that a page's data gives about its subject, and its text does not."""

import re
from collections.abc import Iterator
from typing import Any

import turbohtml

from webreach.extraction.html.characters import one_line
from webreach.extraction.html.prepare.data.json_ld import first_text, kind_of, listed
from webreach.extraction.html.prepare.data.shown import Shown, number_in
from webreach.extraction.html.prepare.data.subject import Item

Fact = tuple[str, str | list[str]]
"""Our label, and the page's value or values."""

_MAX_VALUE_CHARS = 200
_MAX_PASSAGE_CHARS = 1000
_MAX_LINES = 40
_MAX_VARIANTS = 20
_MAX_OFFERS = 500
# How we write each state, and how else a page may.
_STOCK_WORDS = (
    ("in stock", "auf lager", "en stock"), ("out of stock", "sold out", "ausverkauft", "épuisé", "agotado"),
    ("sold out", "out of stock"), ("pre-order", "preorder"), ("presale", "pre-sale"), ("on back order", "backorder"),
    ("discontinued",), ("limited availability",), ("in store only",), ("online only",), ("made to order",),
)  # fmt: skip
_STOCK = {re.sub("^on |[ -]", "", words[0]): words for words in _STOCK_WORDS} | {"oos": _STOCK_WORDS[1]}
_TERMS = ("price", "lowPrice", "highPrice", "priceCurrency", "availability")
_DURATION = r"P(?:0[YM])*(?:(\d+)D)?T?" + "".join(rf"(?:(\d+(?:\.\d+)?){unit})?" for unit in "HMS")
_DURATIONS = {"prepTime": "Preparation", "cookTime": "Cooking", "totalTime": "Total time", "duration": "Duration"}
_ADDRESS_PARTS = ("streetAddress", "addressLocality", "addressRegion", "postalCode", "addressCountry")


def missing_facts(subject: list[Item], markdown: str) -> list[Fact]:
    shown = Shown(markdown)
    # Plug-ins each describe the thing again, one with its offers and another with its rating.
    item = {key: value for each in reversed(subject) for key, value in each.items() if value}
    offers = next((found for each in subject[:5] if (found := _offers(each))), [])
    if len({_text(each.get("name")) for each in subject} - {""}) > 1:
        offers = _offers({"hasVariant": subject})
    tickets = _objects(item.get("offers")) if "Event" in kind_of(item) else []
    is_free = tickets and all(re.fullmatch(r"0[.0]*", _text(each.get("price"))) for each in tickets)
    facts: list[Fact] = [("Price", "free")] if is_free and not shown.any_of("free") else []
    facts += _prices(offers, shown)
    facts += [fact for read in (_rating, _when_and_where, _contact, _pay, _contents) for fact in read(item, shown)]
    return [fact for fact in facts if fact[1]]


def _text(value: Any, max_chars: int = _MAX_VALUE_CHARS) -> str:
    if not (source := first_text(_first(value).get("name") or value, 4 * max_chars)):
        return ""
    text = one_line(re.sub(r"</?[a-zA-Z][^<>]*>", " ", turbohtml.unescape(source)))
    return text if len(text) <= max_chars else text[:max_chars] + "…"


def _objects(value: Any) -> list[Item]:
    return [each for each in listed(value)[:_MAX_OFFERS] if isinstance(each, dict)]


def _first(value: Any) -> Item:
    first = value[0] if isinstance(value, list) and value else value
    return first if isinstance(first, dict) else {}


def _amount(value: Any) -> float | None:
    """Data writes its numbers with a decimal point, though not every site knows that."""
    text = _text(value, 40)
    return (float(text) if re.fullmatch(r"[0-9]+\.[0-9]+", text) else number_in(text)) or None


def _written(*amounts: float) -> str:
    low, high = (re.sub(r"\.0+$|(\.\d\d\d*?)0+$", r"\1", f"{each:.5f}") for each in (min(amounts), max(amounts)))
    return low if low == high else f"{low} to {high}"


def _offers(item: Item) -> list[tuple[str, list[float], str, str]]:
    """Each one's name, its price or range of prices, its currency and its stock."""
    found = []
    for variant in _objects(item.get("hasVariant")) or [item]:
        own = _text(variant.get("name")) if variant is not item else ""
        if traits := [text for key in ("color", "size") if own and (text := _text(variant.get(key))) not in own]:
            own += f" ({', '.join(traits)})"
        for outer in _objects(variant.get("offers")):
            for offer in [each for each in _objects(outer.get("offers")) if "price" in each] or [outer]:
                terms = (each for each in _objects(offer.get("priceSpecification")) if _is_asking_price(each))
                stated = {key: each[key] for each in (outer, next(terms, {}), offer) for key in _TERMS if each.get(key)}
                prices = [_amount(stated.get(key)) for key in ("price", "lowPrice", "highPrice")]
                amounts = list(filter(None, prices[:1] if prices[0] and offer is not outer else prices))
                stock = re.sub(r".*/|[\W_]", "", _text(stated.get("availability")).lower())
                name = own or _text(offer.get("name") or offer.get("itemOffered") or offer.get("sku"))
                found.append((name, amounts, _text(stated.get("priceCurrency"), 8), stock if stock in _STOCK else ""))
                if len(found) == _MAX_OFFERS:
                    return found
    found = [offer for offer in found if offer[1] or offer[3]]
    return _offers({"offers": item.get("offers")}) if item.get("hasVariant") and not found else found


def _is_asking_price(terms: Item) -> bool:
    return not re.search("List|Strike|MSRP|SRP", _text(terms.get("priceType"))) and "validForMemberTier" not in terms


def _prices(offers: list[tuple[str, list[float], str, str]], shown: Shown) -> Iterator[Fact]:
    amounts = {amount for offer in offers for amount in offer[1]}
    currencies, stocks = ({offer[at] for offer in offers if offer[at]} for at in (2, 3))
    lacks_price = not all(map(shown.price, sorted(amounts)[: 2 * _MAX_VARIANTS]))
    prices_differ = len({(*offer[1], offer[2]) for offer in offers if offer[1]}) > 1
    has_names = len({offer[0] for offer in offers}) > 1
    lists_prices = lacks_price and prices_differ and (has_names or len(currencies) > 1)
    if lacks_price and len(currencies) < 2:
        yield "Price", f"{_written(*amounts)} {''.join(map(str, currencies))}".strip()
    if len(stocks) == 1 and not shown.any_of(*(phrases := _STOCK[str(*stocks)])):
        yield "Availability", phrases[0]
    elif len(stocks) > 1 and not has_names:
        yield "Availability", "differs by offer: " + ", ".join(sorted({_STOCK[str(each)][0] for each in stocks}))
    if lists_prices or (len(stocks) > 1 and has_names):
        lines = []
        # Shops put the product's name before each variant's.
        starts = {"".join(offer[0].partition(" - ")[:2]) for offer in offers}
        product = str(*starts) if len(starts) == 1 and has_names else ""
        for name, prices, currency, stock in offers:
            price = f"{_written(*prices)} {currency}".strip() if prices and prices_differ else ""
            terms = ", ".join(filter(None, (price, _STOCK[stock][0] if stock and len(stocks) > 1 else "")))
            lines.append(": ".join(filter(None, (name.removeprefix(product), terms))))
        yield "Offers", _at_most(list(dict.fromkeys(lines)), _MAX_VARIANTS)


def _at_most(lines: list[str], count: int) -> list[str]:
    lines = list(filter(None, lines))
    return lines if len(lines) <= count else [*lines[:count], f"and {len(lines) - count} more"]


def _rating(item: Item, shown: Shown) -> Iterator[Fact]:
    rating = _first(item.get("aggregateRating"))
    if value := _amount(rating.get("ratingValue")):
        best = _amount(rating.get("bestRating")) or (5 if value <= 5 else None)
        reviews = _amount(rating.get("reviewCount"))
        count = reviews or _amount(rating.get("ratingCount"))
        beside = r"(?i)/|out of|star|rat|★|von|sur" if value.is_integer() else ""
        has_value = shown.number(round(value, 1), beside) or shown.number(round(value, 2), beside)
        if not has_value or (count and not shown.number(count)):
            voices = f" ({count:.0f} {'review' if reviews else 'rating'}{'s' * (count != 1)})" if count else ""
            yield "Rating", f"{round(value, 2):g}{f' out of {best:g}' if best else ''}{voices}"


def _when_and_where(item: Item, shown: Shown) -> Iterator[Fact]:
    for key, label in (("startDate", "Starts"), ("endDate", "Ends"), ("validThrough", "Open until")):
        moment = re.sub(r"T(\d\d:\d\d)(?::[\d.]+)?", r" \1 ", _text(item.get(key), 40)).strip()
        if moment and not shown.moment(moment if key != "validThrough" else moment[:10]):
            yield label, moment
    if (status := re.search("Cancelled|Postponed|Rescheduled", _text(item.get("eventStatus")))) is not None:
        yield "Status", "" if shown.any_of(status[0][:6].lower()) else status[0].lower()
    places = [*listed(item.get("location")), *listed(item.get("jobLocation"))][:5]
    places = [] if item.get("address") else places  # a firm's "location" repeats it
    yield "Place", "; ".join(dict.fromkeys(filter(None, (_place(place, shown) for place in places))))
    if "TELECOMMUTE" in _text(item.get("jobLocationType")) and not shown.any_of("remote"):
        yield "Workplace", "remote"


def _contact(item: Item, shown: Shown) -> Iterator[Fact]:
    branches = [each for each in _objects(item.get("branches")) if "branches" not in each][:_MAX_VARIANTS]
    lacking = (each for each in branches if any(value for _, value in _contact(each, shown)))
    details = ([_text(each), *(str(value) for _, value in _contact(each, Shown("")) if value)] for each in lacking)
    yield "Branches", ["; ".join(filter(None, each)) for each in details]
    yield "Address", _place({"address": item.get("address")}, shown)
    contact = {**_first(item.get("contactPoint")), **item}
    if (phone := _text(contact.get("telephone"), 40)) and not shown.phone(phone):
        yield "Phone", phone
    if not shown.any_of((email := _text(contact.get("email")).removeprefix("mailto:")).lower()):
        yield "Email", email
    hours = _hours(item) or [_text(each) for each in listed(item.get("openingHours"))[:14]]
    if not all(shown.times(line) if ":" in line else shown.words(line) or "closed" in line for line in hours):
        yield "Hours", "; ".join(filter(None, hours))


def _place(place: Any, shown: Shown) -> str:
    address = next(iter(listed(place.get("address"))), None) if isinstance(place, dict) else None
    parts = [_text(address.get(key)) for key in _ADDRESS_PARTS] if isinstance(address, dict) else [_text(address)]
    name, parts = _text(place), list(filter(None, parts))
    return "" if all(map(shown.words, [name, *parts[:1]])) else ", ".join(dict.fromkeys(filter(None, [name, *parts])))


def _hours(item: Item) -> list[str]:
    days_by_span: dict[str, list[str]] = {}
    for terms in _objects(item.get("openingHoursSpecification"))[:30]:
        opens, closes = (re.sub(r"^(\d\d?:\d\d):\d\d", r"\1", _text(terms.get(key), 20)) for key in ("opens", "closes"))
        period = " to ".join(filter(None, (_text(terms.get(key), 40) for key in ("validFrom", "validThrough"))))
        if opens and closes:
            span = ("closed" if opens == closes == "00:00" else f"{opens}-{closes}") + (period and f" ({period})")
            days = (_text(day, 40).rpartition("/")[2] for day in listed(terms.get("dayOfWeek"))[:8])
            days_by_span.setdefault(span, []).extend(days)
    return [f"{', '.join(dict.fromkeys(days))} {span}".strip() for span, days in days_by_span.items()]


def _pay(item: Item, shown: Shown) -> Iterator[Fact]:
    salary = _first(item.get("baseSalary")) or {"value": item.get("baseSalary")}
    terms = {**salary, **_first(salary.get("value"))}
    amounts = [amount for key in ("value", "minValue", "maxValue") if (amount := _amount(terms.get(key)))]
    if not all(shown.price(each) or shown.any_of(f"{each / 1000:g}k") for each in amounts):
        currency, unit = _text(terms.get("currency") or item.get("salaryCurrency"), 8), _text(terms.get("unitText"), 12)
        yield "Pay", " ".join(filter(None, (_written(*amounts), currency, unit and f"per {unit.lower()}")))
    kinds = [_text(each, 30).lower().replace("_", " ") for each in listed(item.get("employmentType"))[:5]]
    yield "Employment", ", ".join(kind for kind in kinds if not shown.words(kind))
    if not shown.words(employer := _text(item.get("hiringOrganization"))):
        yield "Employer", employer


def _contents(item: Item, shown: Shown) -> Iterator[Fact]:
    """Of a recipe or a video."""
    for key, label in _DURATIONS.items():
        if found := re.fullmatch(_DURATION, _text(item.get(key), 30)):
            total = sum(float(n or 0) * unit for n, unit in zip(found.groups(), (86400, 3600, 60, 1), strict=True))
            minutes, seconds = divmod(int(total), 60)
            parts = [(n, unit) for n, unit in ((minutes // 60, "h"), (minutes % 60, "min"), (seconds, "s")) if n]
            in_parts = (shown.number(float(n), f"(?i){unit}") for n, unit in parts)
            if not (shown.number(float(minutes), "(?i)min") or all(in_parts)):
                yield label, " ".join(f"{n} {unit}" for n, unit in parts)
    amount = _text(item.get("recipeYield"))
    has_yield = amount and shown.number(number_in(amount) or 0.0, r"(?i)serv|yield|makes|port|pers")
    if not (has_yield or (" " in amount and shown.words(amount))):
        yield "Yield", amount
    calories = _text(_first(item.get("nutrition")).get("calories"))
    if (energy := number_in(calories)) and not shown.number(energy):
        yield "Calories", calories
    ingredients = [_text(each) for each in listed(item.get("recipeIngredient") or item.get("ingredients"))[:200]]
    for label, lines in (("Ingredients", ingredients), ("Steps", _steps(item.get("recipeInstructions"), 0))):
        # A few lines that differ are the same ones in other words. Part of a list would pass for the whole.
        if 4 * sum(not shown.words(line) for line in lines) > len(lines):
            yield label, _at_most(lines, _MAX_LINES)
    if "VideoObject" in kind_of(item) and not shown.words(about := _text(item.get("description"), _MAX_PASSAGE_CHARS)):
        yield "Description", about


def _steps(value: Any, depth: int) -> list[str]:
    steps: list[str] = []
    for step in value.splitlines() if isinstance(value, str) else listed(value):
        if len(steps) > 5 * _MAX_LINES:
            break
        if isinstance(step, dict) and "itemListElement" in step and depth < 2:
            steps += _steps(step["itemListElement"], depth + 1)
        elif text := _text(_first(step).get("text") or step, _MAX_PASSAGE_CHARS):
            steps.append(text)
    return steps
