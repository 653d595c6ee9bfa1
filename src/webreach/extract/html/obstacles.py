"""Tell a page from what stands in its place. A false alarm loses a page, so each verdict needs two signs."""

import re
from itertools import islice

from turbohtml import Element

from webreach.extract.document import Obstacle
from webreach.extract.html.tree import text_of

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
_PLACEHOLDER = (
    r"[^.!]*(?:(?:enable|turn on|requires?|needs?|without|activ\w+|aktivier\w+|habilit\w+|включите)[^.!]*javascript"
    r"|javascript[^.!]*(?:enabled|disabled|required|turned|not available|aktivier|有効|无法)"
    r"|please (?:wait|enable|turn it on)|reload the page)[^.!]*[.!…]*"
    r"|(?:loading|wird geladen|chargement|cargando|загрузка|加载中|読み込み中)"
    r"(?:(?:,? \w+){0,5}(?:\.\.\.|…)|(?: \w+){0,2}\.?$)"
    r"|\{\{[^{}]*\}\}"  # a template that was never filled
)
_MAX_LINKS = 200
_MOUNT_POINT = (
    "#root,#app,#__next,#__nuxt,#___gatsby,#svelte,#react-root,#app-root,#application,#main-app,#mount,#q-app,#swagger-ui,"
    "app-root,redoc,[ng-app],[ng-view],[ui-view],[data-reactroot],[id$=-root],[id$=-app]"
)


def find_obstacle(
    html: str, body: Element, title: str, prose: str, *, scripts: list[Element], asks_for_scripts: bool
) -> Obstacle | None:
    """For a page with little prose. `body` holds what is visible, and `prose` its text outside site furniture."""
    if body.select_one("pre"):
        return None
    has_scripts = bool(scripts)
    prose = prose.lower().replace("’", "'")
    headings = [title.lower().replace("’", "'"), *(text_of(h).lower() for h in body.select("h1,h2")[:2])]
    links = list(islice((a for a in body.iter_elements("a") if a.attr("href") is not None), _MAX_LINKS + 1))
    if len(links) > _MAX_LINKS:
        return None
    if len(links) < 15 and _is_challenge(html, body, headings, prose, has_scripts):
        return "bot_challenge"
    if _is_login_wall(body, headings, prose, len(links)):
        return "login_wall"
    if has_scripts and _is_shell(body, prose, links, scripts, asks_for_scripts):
        return "script_shell"
    return None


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


def _is_shell(body: Element, prose: str, links: list[Element], scripts: list[Element], asks_for_scripts: bool) -> bool:
    if len(prose) > 300:
        return False
    content_links = sum(not link.closest("nav,header,footer,[role=navigation]") for link in links)
    if content_links > 3:
        return False
    named = set(re.findall(r"""["'`]#?([\w-]{1,60})["'`]""", "".join(script.text[:20_000] for script in scripts[:20])))
    mounts = body.select(_MOUNT_POINT)[:20] + [
        box for box in body.select("div[id],main[id]")[:50] if box.attr("id") in named
    ]
    has_empty_mount = any(not _own_words(mount.text[:1000]) and not mount.select_one("img[alt]") for mount in mounts)
    own_words = _own_words(prose)
    if not own_words:
        shows_something = content_links > 0 or body.select_one("img,video,audio,form,h1") is not None
        return has_empty_mount or asks_for_scripts or bool(prose) or not shows_something
    # A heading over an empty box, or over the word "Loading", is not content either.
    heading = body.select_one("h1,h2")
    is_waiting = has_empty_mount or (bool(mounts) and own_words != prose)
    return is_waiting and heading is not None and own_words == text_of(heading).lower()


def _own_words(text: str) -> str:
    return re.sub(_PLACEHOLDER, "", " ".join(text.lower().split())[:400]).strip()
