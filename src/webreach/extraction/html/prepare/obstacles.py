"""Tell a page from what stands in its place. A false alarm loses a page, so each verdict needs two signs."""

import re
from collections.abc import Mapping
from itertools import islice
from typing import NamedTuple

from turbohtml import Element

from webreach.extraction.document import Obstacle
from webreach.extraction.html.dom import text_of, type_of
from webreach.extraction.html.prepare.shells import ShellSurvey

# Only on the interstitials themselves: the scripts that these services add to ordinary pages are not listed.
_CHALLENGE_MARKUP = (
    "_cf_chl_opt",
    "cf-browser-verification",
    "cf-challenge-running",
    "/orchestrate/chl_page/",
    'id="cf-error-details"',
    "captcha-delivery.com",
    "px-captcha",
    "_Incapsula_Resource?CWUDNSAI",
    "_Incapsula_Resource?SWUDNSAI",
    "anubis_challenge",
    "window.gokuProps",
    "sec-if-cpt-container",
    "/errors/validateCaptcha",
    "ddos-guard/js-challenge",
    "sucuri_cloudproxy_js",
    "/.well-known/sgcaptcha",
)
_CHALLENGE_TITLE = (
    r"^(?:just a moment|one moment,? please|attention required|access denied|access to this page has been denied"
    r"|(?:security|human|bot|robot|browser) (?:check(?:point)?|verification)|pardon our interruption|client challenge"
    r"|are you (?:a )?(?:human|robot)|checking your browser|verif\w+ (?:that )?you(?: are|'re)|captcha|please wait"
    r"|making sure you're not a bot|verification required|one more step|einen moment|un instant|un momento|请稍候)"
)
_CHALLENGE_WORDS = (
    r"(?:verify|verifying|confirm|prove|make sure|making sure|check) (?:that )?you(?: are|'re) (?:not )?(?:a )?"
    r"(?:human|robot|bot)|checking (?:your browser|if the site connection is secure)|verifying your browser"
    r"|unusual traffic from your|enable javascript and cookies to continue|press (?:&|and) hold|think you were a bot"
    r"|complete the (?:security check|captcha|challenge)|your request is being verified|errors\.edgesuite\.net"
    r"|while we (?:check|verify) your (?:browser|connection)|you have been blocked"
    r"|kein roboter|n'êtes pas un robot|no eres un robot|вы не робот|人机验证|ロボットではありません"
)
_CAPTCHA_WIDGET = r"g-recaptcha|h-captcha|cf-turnstile|challenge-form|captcha-form"
_SIGN_IN = (
    r"\b(?:log ?-?[io]n|sign ?-?(?:in|on)|authenticat\w+|anmeld\w+|einloggen|connexion|connecter|iniciar? sesión|accedi"
    r"|entrar|inloggen|войти|вход|members only|password.protected|protected:)|登录|登入|ログイン|로그인|تسجيل الدخول"
)
_MUST_SIGN_IN = (
    r"(?:log ?in|sign ?in)(?: or (?:sign up|register|create an account))? to (?:continue|view|see|read|access)"
    r"|(?:must|need to|have to) (?:be )?(?:log(?:ged)?|sign(?:ed)?)[ -]?in to (?:continue|view|see|read|access|do that)"
    r"|(?:login|sign-in|authentication) (?:is )?required|content is password.protected"
    r"|(?:only available to|available only to|restricted to) (?:\w+ )?(?:members|subscribers|users)|members only"
)
_MAX_LINKS = 200


class Verdict(NamedTuple):
    obstacle: Obstacle | None = None
    has_own_words: bool = True
    why_no_text: str | None = None
    """A note, for a page that has no text of its own though nothing stands in its place."""


def judge(
    html: str, body: Element, title: str, prose: str, tagged: Mapping[str, list[Element]], *, asks_for_scripts: bool
) -> Verdict:
    """For a page with little prose. `body` holds what is visible, and `prose` its text outside site furniture."""
    if body.select_one("pre"):
        return Verdict()
    scripts = [script for script in tagged["script"] if "json" not in type_of(script)]
    prose = prose.lower().replace("’", "'")
    headings = [title.lower().replace("’", "'"), *(text_of(h).lower() for h in body.select("h1,h2")[:2])]
    links = len(list(islice((a for a in body.iter_elements("a") if a.attr("href") is not None), _MAX_LINKS + 1)))
    if links < 15 and _is_challenge(html, body, headings, prose, bool(scripts)):
        return Verdict("bot_challenge")
    if links <= _MAX_LINKS and _is_login_wall(body, headings, prose, links):
        return Verdict("login_wall")
    survey = ShellSurvey(body, scripts)
    if survey.is_shell(html, asks_for_scripts=asks_for_scripts):
        return Verdict("script_shell", survey.has_own_words)
    return Verdict(None, survey.has_own_words, survey.why_no_text(tagged))


def _is_challenge(html: str, body: Element, headings: list[str], prose: str, has_scripts: bool) -> bool:
    has_title = any(re.match(_CHALLENGE_TITLE, heading) for heading in headings)
    has_words = bool(re.search(_CHALLENGE_WORDS, prose) or re.search(_CHALLENGE_WORDS, headings[0]))
    if any(marker in html and marker.lower() not in prose for marker in _CHALLENGE_MARKUP):
        is_outage = "cf-error-details" in html and not has_title
        return not is_outage and (has_title or has_words or len(prose) < 80)
    if body.select_one("article,input[type=email],input[type=password]"):
        return False
    has_widget = bool(re.search(_CAPTCHA_WIDGET, html))
    if has_title and has_words:
        return has_scripts or has_widget or len(prose) < 300 or "ray id" in prose
    return (has_widget and (has_title or has_words)) or (has_words and has_scripts and len(prose) < 120)


def _is_login_wall(body: Element, headings: list[str], prose: str, links: int) -> bool:
    is_named = any(re.search(_SIGN_IN, heading) for heading in headings[:2])
    is_demanded = bool(re.search(_MUST_SIGN_IN, prose))
    if password := body.select_one("input[type=password]"):
        form = password.closest("form")
        other_chars = len(prose) - sum(len(text_of(p)) for p in (form.select("p,h1,h2") if form else ()))
        if password.closest("aside,nav,header,footer") or links > 60:
            return False
        return other_chars < 300 if is_named or is_demanded else other_chars < 40 and links < 8
    ways_in = [e for e in body.select("a[href],button,input[type=email]")[:80] if not e.closest("nav,header,footer")]
    has_way_in = any(e.tag == "input" or re.search(_SIGN_IN, f"{e.text} {e.attr('href')}".lower()) for e in ways_in)
    if is_demanded:
        return has_way_in and len(prose) < (300 if is_named else 160)
    starts_so = any(re.match(_SIGN_IN, heading) for heading in headings[:2])
    return starts_so and len(prose) < 200 and body.select_one("form input:is([type=email],[name*=user i])") is not None
