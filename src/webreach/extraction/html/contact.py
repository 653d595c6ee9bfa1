"""Tell a way to get in touch: a telephone number, an e-mail address, a postal address or opening hours."""

import re

# Each is what follows one digit or "@", since a search for that first character skips quickly through a page.
_EMAIL = r"(?<=\w@)[\w-]{1,60}\.[a-z]{2}"
_DIALLED = r"(?:(?<=[+(]\d)|(?<=(?<![\d.,])0))(?!\d?[./]\d\d?[./]\d{4})(?:[ ().\-/\xa0]{0,3}\d){7}"  # no date
_GROUPED = r"(?<=(?<![\d.,-])\d)(?:\d\d[ .-]\d{3}[ .-]\d{4}|\d\d?(?: \d\d){3})\b"
_CLOCK = r"(?:[:：]\d\d|\.[03]0 Uhr|h|時| ?Uhr| ?[apAP]\.?[mM])"
_HOURS = rf"{_CLOCK}?(?:\d\d)? ?(?:[-–—~〜～]|to|bis|à) ?\d\d?{_CLOCK}"
_TOWN = r"(?<=\b\d)(?:\d{4}|\d{3}(?<!19..|20..)) [A-ZÄÖÜÉ][a-zäöüé]"  # after a postcode that is no year
_POSTCODE = r"(?<=\b[A-Z]{2} \d)\d{4}\b|(?<=[A-Z\d] \d)[A-Z]{2}\b"  # American or British
_CONTACT = re.compile(rf"[0-9０-９@](?:{_EMAIL}|{_DIALLED}|{_GROUPED}|{_HOURS}|{_TOWN}|{_POSTCODE})")


def holds_contact(text: str) -> bool:
    return _CONTACT.search(text) is not None
