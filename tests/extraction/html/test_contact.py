import pytest

from webreach.extraction.html.contact import holds_contact

TELEPHONES = ["(555) 010-0199", "555.010.0199", "+33 4 78 55 01 23", "04.78.55.01.23", "01326555012", "912 34 56 78"]
HOURS = ["9h–19h", "Mo–Fr 9–18 Uhr", "8:15–17:45", "9am to 5pm", "９：００〜１８：００"]
ADDRESSES = ["pier@harbour.test", "24103 Kiel", "1010 Wien", "Miami, FL 33131", "London SW1A 1AA"]


@pytest.mark.parametrize("text", TELEPHONES + HOURS + ADDRESSES)
def test_a_way_to_get_in_touch_is_found(text):
    assert holds_contact(f"Pier: {text}.")


@pytest.mark.parametrize(
    "text",
    ["© 2030 Harbour", "1999 - 2030", "01.02.2030", "2030-05-11", "1 250 000 000", "react@18.2", "@gull", "at 10:30"],
)
def test_other_numbers_are_not(text):
    assert not holds_contact(f"Pier: {text}.")
