"""The `url_citation` annotations on a model's text, as the Responses and Interactions APIs write them."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from webreach.services.reply import Fields
from webreach.services.results import Citation

MAX_CITATIONS = 500
MAX_CITED_LENGTH = 4000

_ONLY_A_LINK = r"\W{0,9}\[.{0,300}\]\(\S*\)\W{0,9}"


def citations_in(parts: Iterable[Fields], *, offsets_count_bytes: bool = False) -> tuple[Citation, ...]:
    every = (citation for part in parts for citation in _citations(part, offsets_count_bytes))
    return tuple(dict.fromkeys(islice(every, MAX_CITATIONS)))


def _citations(part: Fields, offsets_count_bytes: bool) -> Iterator[Citation]:
    text = part.text("text").encode() if offsets_count_bytes else part.text("text")
    for annotation in part.of_type("annotations", "url_citation"):
        start, title = annotation.count("start_index"), annotation.text("title")
        cited = text[start : min(annotation.count("end_index"), start + MAX_CITED_LENGTH)]
        words = cited.decode(errors="ignore") if isinstance(cited, bytes) else cited
        # xAI's title is the citation's number, and OpenAI's offsets may span only the link that its model wrote.
        yield Citation(
            annotation.text("url"),
            "" if title.isdecimal() else title,
            "" if re.fullmatch(_ONLY_A_LINK, words) else words,
        )
