"""Credentials that can be told by their shape alone, because their issuers mark them with a prefix."""

import re
from collections.abc import Iterator

_WORD, _URL_SAFE = "[A-Za-z0-9]", "[A-Za-z0-9_-]"
_BREAK = r"(?:\s|\\[nr]){0,16}+"
_PEM = (
    rf"[A-Z0-9 +]{{0,20}}PRIVATE[ +]KEY-----(?:{_BREAK}[A-Za-z0-9+/=]{{40,}}+)++"
    rf"(?:{_BREAK}[A-Za-z0-9+/=]*+{_BREAK}-----END[A-Z0-9 +]{{0,32}}-----)?"
)

# What it is, its prefixes, and what follows one. Lengths are a little under the issuers' own.
_SHAPES = (
    ("a GitHub token", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), rf"{_WORD}{{30,}}"),
    ("a GitHub token", ("github_pat_",), r"[A-Za-z0-9_]{40,}"),
    ("a GitLab token", ("glpat-",), rf"{_URL_SAFE}{{20,}}(?:\.\w+)*"),
    # A signed address carries the key's id by design.
    ("an AWS access key", ("AKIA", "ASIA"), r"(?<!Credential=....)(?<!AWSAccessKeyId=....)[A-Z0-9]{16}"),
    ("a Google API key", ("AIza",), rf"{_URL_SAFE}{{35}}"),
    ("a Google access token", ("ya29.",), r"[\w.-]{40,}"),
    ("a Google client secret", ("GOCSPX-",), rf"{_URL_SAFE}{{24,}}"),
    ("a Slack token", ("xoxb-", "xoxp-", "xoxa-", "xoxe-", "xoxs-", "xapp-"), r"\d[A-Za-z0-9-]{18,}"),
    ("a Stripe key", ("sk_live_", "rk_live_", "sk_test_", "whsec_"), rf"{_WORD}{{20,}}"),
    ("a model vendor's key", ("sk-ant-", "sk-proj-", "sk-svcacct-", "sk-admin-", "sk-or-v1-"), rf"{_URL_SAFE}{{20,}}"),
    ("a model vendor's key", ("sk-", "sk-kimi-", "xai-", "gsk_", "pplx-"), rf"{_WORD}{{32,}}"),
    ("a Tavily key", ("tvly-",), rf"(?:dev-|prod-)?{_WORD}{{24,}}"),
    ("a Hugging Face token", ("hf_",), rf"{_WORD}{{34,}}"),
    ("an npm token", ("npm_",), rf"{_WORD}{{36,}}"),
    ("a PyPI token", ("pypi-AgE",), rf"{_URL_SAFE}{{50,}}"),
    ("a Docker Hub token", ("dckr_pat_",), rf"{_URL_SAFE}{{24,}}"),
    ("a DigitalOcean token", ("dop_v1_",), r"[0-9a-f]{64}"),
    ("a Shopify token", ("shpat_", "shpss_"), r"[0-9a-f]{32}"),
    ("a SendGrid key", ("SG.",), rf"{_URL_SAFE}{{22}}\.{_URL_SAFE}{{43}}"),
    ("a Vault token", ("hvs.",), rf"{_URL_SAFE}{{24,}}"),
    ("a JSON Web Token", ("eyJ",), rf"{_URL_SAFE}{{10,2000}}+\.eyJ{_URL_SAFE}{{10,8000}}+\.{_URL_SAFE}{{20,}}"),
    ("a private key", ("-----BEGIN",), _PEM),
)
# Not inside a word, though an escape such as %20 or \n may end just before it.
_START = r"(?:(?<!{word}{prefix})|(?<=%[0-9A-Fa-f]{{2}}{prefix})|(?<=\\[nrt]{prefix}))"


def tokens_in(text: str) -> Iterator[tuple[str, str]]:
    """Each token, and what it is. Most text has none of the prefixes, and no pattern is compiled for it."""
    for kind, prefixes, rest in _SHAPES:
        for prefix in (re.escape(each) for each in prefixes if each in text):
            pattern = f"{prefix}{_START.format(word=_WORD, prefix=prefix)}{rest}(?!{_WORD})"
            yield from ((token, kind) for token in re.findall(pattern, text))
