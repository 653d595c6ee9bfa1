import base64
import json
from urllib.parse import quote, quote_plus

from hypothesis import given
from hypothesis import strategies as st

from webreach.policy.secrets import Secrets

ENCODINGS = [
    lambda data: data.decode(),
    lambda data: quote(data, safe=""),
    lambda data: quote_plus(quote_plus(data)),
    lambda data: "".join(f"%{byte:02x}" for byte in data),
    lambda data: json.dumps(data.decode()).replace("/", "\\/"),
    lambda data: json.dumps(base64.encodebytes(data).decode()).replace("/", "\\/"),
    lambda data: data.hex(),
    lambda data: data.hex(":").upper(),
    lambda data: base64.b64encode(data).decode(),
    lambda data: base64.encodebytes(data).decode(),
    lambda data: quote(base64.b64encode(data), safe=""),
    lambda data: base64.urlsafe_b64encode(data).decode().rstrip("="),
]
FILLER = st.text("abc =&", max_size=70)


@given(st.text("abcXYZ0189-_+/=~?>", min_size=12, max_size=60), FILLER, FILLER, st.sampled_from(ENCODINGS))
def test_a_secret_is_found_in_any_encoding_at_any_alignment(secret, before, after, encode):
    secret = f"sk-test-{secret}"
    secrets, text = Secrets({"KEY": secret}), encode((before + secret + after).encode())
    assert secrets.found_in(f"https://a.test/?q={text}") == "KEY"
    assert secrets.found_in(secrets.redact(text)) is None
    assert secrets.found_in(encode((before + after).encode())) is None


def test_a_placeholder_key_does_not_block_ordinary_words():
    assert Secrets({"LOCAL_KEY": "none"}).found_in("https://a.test/none") is None
    assert Secrets({"LOCAL_KEY": "::::::::"}).found_in("https://a.test/") is None


def test_a_backslash_before_a_secret_does_not_hide_its_first_letter():
    assert Secrets({"KEY": "nv-0123456789"}).found_in("C:\\nv-0123456789") == "KEY"


def test_a_password_outside_ascii_is_found_in_a_body():
    for body in ("pässwört-42".encode(), json.dumps("pässwört-42").encode()):
        assert Secrets({"KEY": "pässwört-42"}).found_in(body.decode("latin-1")) == "KEY"


def test_redaction_keeps_the_rest_of_a_message():
    assert Secrets({"KEY": "sk-0123456789"}).redact("Bad key sk-0123456789.") == "Bad key [secret]."
