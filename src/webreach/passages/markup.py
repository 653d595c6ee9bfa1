"""The text that Markdown or JSON shows, without its marks."""

import html
import json
import re

# Every repeat is bounded or possessive, so hostile text costs linear time. Every branch starts with a
# literal, which lets the engine skip ordinary text quickly.
LINK_TEXT = r"(?:[^\[\]\\\n]++|\\.|\n(?!\n)|\[[^\[\]\n]*+\]){0,64}+"
LINK_TARGET = r"\((?:[^()\\\n]++|\\.|\([^()\n]*+\)){0,64}+\)"
_OPENS_LINK = rf"(?={LINK_TEXT}\]{LINK_TARGET})"
_INLINE_TAG = r"/?(?:su[bp]|kbd|mark|ins|del|code|em|strong|[biu])>"

MARKDOWN = re.compile(
    rf"""\\(?P<kept>[!-/:-@\[-`{{-~\n])
      | ``(?P<code2>[^\n]{{1,500}}?)`` | `(?P<code>[^`]{{1,1000}}+)`
      | !\[{_OPENS_LINK} | \[{_OPENS_LINK} | \]{LINK_TARGET}
      | \[(?<![\w\]]\[)(?P<reference>[^\[\]]{{1,200}}+)\]\[[^\[\]\n]{{0,60}}+\]
      | \*(?:(?<=[^\s*]\*)\**+|(?<!\*\*)\**+(?=\S)) | ~~
      | _(?<!\w_)(?P<stressed>_?[^\W_][^_\n]{{0,200}}+_?)_(?!\w)
      | \|(?P<gap>) | <br\ ?/?>(?P<gap2>) | \n[ ]*+>[ >]*+(?P<gap3>) | <{_INLINE_TAG}
      | <(?P<address>[a-z]{{2,12}}:[^\s<>]++|[^\s<>@]++@[^\s<>]++)>
      | &(?P<entity>\#?\w{{2,8}};)""",
    re.VERBOSE,
)
JSON_ESCAPES = re.compile(
    r'\\(?P<json>u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|u(?![dD][89a-fA-F])[0-9a-fA-F]{4}|["\\/nrt])'
)

Markup = re.Pattern[str] | None


def reveal(match: re.Match[str]) -> str:
    """What a piece of markup shows."""
    kind = match.lastgroup
    if kind is None:
        return ""
    if kind.startswith("gap"):
        return " "
    if kind == "entity":
        return html.unescape(match[0])
    if kind == "json":
        return str(json.loads(f'"{match[0]}"'))
    if kind in ("stressed", "reference"):
        return MARKDOWN.sub(reveal, match[kind].strip("_"))
    return match[kind].strip(" ") if kind == "code2" else match[kind]


def visible(text: str, markup: Markup) -> str:
    return markup.sub(reveal, text) if markup else text
