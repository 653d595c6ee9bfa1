"""Links to what a page embeds: frames, players, documents and figures."""

import re
from collections.abc import Iterator, Mapping

from turbohtml import Element, Text

from webreach.extraction.html.css.declarations import hiding_means
from webreach.extraction.html.dom import lineage, names_of, replace
from webreach.extraction.html.links import is_image_file
from webreach.extraction.markdown import squeeze

_PLAYERS = {
    **dict.fromkeys(("lite-youtube", "amp-youtube"), "https://www.youtube.com/watch?v="),
    **dict.fromkeys(("lite-vimeo", "amp-vimeo"), "https://vimeo.com/"),
}
_MEDIA = ("video", "audio", "amp-video", "amp-audio")
TAGS = ("iframe", "amp-iframe", "object", "embed", *_MEDIA, *_PLAYERS)

_NOT_CONTENT = (
    r"(?<![a-z])(?:ads?|adv|advert\w*|adserv\w*|adsbygoogle|sponsor\w*|banner|pixels?|sync\w*|track(?:er|ing)|beacon"
    r"|analytics|consent|cookies?|privacy|cmp|likes?|share(?!d)|follow|buttons?|btn|badge|comments?|chat|messenger"
    r"|newsletter|subscri\w+|sign-?(?:up|in)|login|search|auth|background|bg|icons?|logo)(?![a-z])"
    r"|captcha|doubleclick|syndication|safeframe|tagmanager|adsystem|challenge-platform"
)
_AD_SIZES = ((300, 250), (336, 280), (728, 90), (970, 90), (970, 250), (160, 600), (300, 600), (320, 50), (468, 60))
_VIDEO = r"youtu|vimeo|video|wistia|dailymotion|\.(?:mp4|webm)"
_SNIPPET = r"(.*\bgists?[./].+)\.js(?:\?.*)?"  # a script that writes the code which its address, less ".js", shows
_MIN_PX = 20
_MAX_TITLE_CHARS = 48


def embeds(tagged: Mapping[str, list[Element]]) -> Iterator[tuple[Element, Element]]:
    """Each embedding element, with a picture or a link that stands for it."""
    for tag in TAGS:
        for frame in tagged[tag]:
            source = _source_of(frame)
            if not source or not is_content(frame, source):
                continue
            title = _title_of(frame)
            if is_image_file(source):
                yield frame, Element("img", {"src": source, "alt": title or "Figure"})
            elif "audio" in tag or re.search(_VIDEO, f"{tag} {source}"):
                is_generic = re.fullmatch(r"(?i)(?:\w+[ -])?(?:video )?player|", title)
                yield frame, _link(source, ("Audio" if "audio" in tag else "Video") if is_generic else title)
            else:
                yield frame, _link(source, title or "Embedded page")
    for script in tagged["script"]:
        if "gist" in (source := script.attr("src") or "") and (snippet := re.fullmatch(_SNIPPET, source[:300])):
            yield script, _link(snippet[1], "Embedded code")


def _title_of(frame: Element) -> str:
    title = squeeze(frame.attr("title") or frame.attr("aria-label") or "")
    return title if len(title) <= _MAX_TITLE_CHARS else title[:_MAX_TITLE_CHARS].rsplit(" ", 1)[0] + "…"


def _link(source: str, label: str) -> Element:
    """Its label is a picture's, so that it is no word of the page, and stays or goes with the text around it."""
    return Element("a", {"href": source}, [Element("img", {"alt": label})])


def _source_of(frame: Element) -> str | None:
    if frame.tag in _PLAYERS:
        video = frame.attr("videoid") or frame.attr("data-videoid")
        return video and _PLAYERS[frame.tag] + video
    for holder in (frame, *frame.select("source")[:1]):
        lazy = [name for name in holder.attrs if "-src" in name and "srcset" not in name]  # each loader has its own
        for name in (*lazy, "src", "data"):
            source = (holder.attr(name) or "").strip()
            if re.match(r"(?i)https?:|[^:#{]+(?:[/?]|$)", source) and not re.search(r"blank\.\w+$|\.swf", source):
                return source
    return None


def is_content(frame: Element, source: str) -> bool:
    style = frame.attr("style") or ""
    if frame.closest("head,nav,footer,a,button,noscript,[hidden]") or frame.matches("object *,video *,audio *"):
        return False
    if frame.attr("aria-hidden") == "true" or hiding_means(style) or re.search(r"position: ?fixed", style):
        return False
    width, height = (_pixels(frame, side, style) for side in ("width", "height"))
    # A frame that waits to be told the height of its content starts with none.
    if width < _MIN_PX or (height < _MIN_PX and not (height == 0 and 200 < width < 2000)):
        return False
    if frame.tag in _MEDIA:
        is_decoration = any(frame.attr(name) is not None for name in ("autoplay", "loop", "muted"))
        return frame.attr("controls") is not None or ("video" in frame.tag and not is_decoration)
    if (width, height) in _AD_SIZES or re.search(r"[?&;](?:background=1|controls=0.*loop=1)", source):
        return False
    names = " ".join(map(names_of, lineage(frame, 1)))
    title = frame.attr("title") or ""
    # A longer title, and the rest of an address, may speak of anything.
    place = "/".join(source.partition("?")[0].replace("/track", "").split("/")[:6])
    return not re.search(_NOT_CONTENT, f"{names} {place} {title if title.count(' ') < 3 else ''}".lower())


def _pixels(frame: Element, side: str, style: str) -> float:
    """Infinite if it is not given in pixels."""
    styled = re.search(rf"(?<![\w-]){side}: ?([^;! ]*)", style)
    size = re.fullmatch(r"(\d{1,5})(?:px)?", styled[1] if styled else frame.attr(side) or "")
    return float(size[1]) if size else float("inf")


def link_frames(frames: list[Element]) -> None:
    """For a page that is nothing but frames, their addresses are all that can be offered."""
    for frame in frames:
        if source := frame.attr("src"):
            label = frame.attr("title") or frame.attr("name") or source
            replace(frame, Element("p", None, [Element("a", {"href": source}, [Text(label)])]))
