"""What PDFium does not report, read from the file's own bytes: corrupt streams, and layers."""

import base64
import contextlib
import re
import zlib
from collections.abc import Iterator

_STREAM_START = re.compile(rb"stream(?:\r\n|\r|\n)")
_FILTERS = re.compile(rb"/Filter\s*(?:\[\s*)?(?P<ascii>/ASCII85Decode\s*)?/FlateDecode")
# Pictures, fonts, colour profiles, attachments and the like. Their damage loses no words.
_HOLDS_NO_TEXT = re.compile(
    rb"/(?:Subtype\s*/(?!Form)|Type\s*/(?!XObject|ObjStm)|Length1|Params|FunctionType|ShadingType|Alternate)"
)
_LAYERS = b"/OCProperties"
_MAX_DICTIONARY_BYTES = 20_000
_CHUNK_BYTES = 4096  # which inflates to 4 MB at most
_OPEN_END = b"\x00\x00\xff\xff"  # some writers flush a stream and never close it


def has_corrupt_text(body: bytes) -> bool:
    """Whether a compressed stream that may draw text is damaged. The file must not be encrypted."""
    try:
        return not all(_is_whole(data) for _, data in _deflated_streams(body))
    except (ValueError, zlib.error):
        return True


def has_layers(body: bytes) -> bool:
    """Whether parts of pages can be switched off. The entry that says so may itself be compressed."""
    objects = (data for dictionary, data in _deflated_streams(body) if b"/ObjStm" in dictionary)
    with contextlib.suppress(ValueError, zlib.error):
        return _LAYERS in body or any(_LAYERS in zlib.decompressobj().decompress(data, 2**22) for data in objects)
    return False


def _deflated_streams(body: bytes) -> Iterator[tuple[bytes, bytes]]:
    """The dictionary and the data of each that may hold text."""
    position = 0
    while (match := _STREAM_START.search(body, position)) and (end := body.find(b"endstream", match.end())) >= 0:
        dictionary = body[max(position, match.start() - _MAX_DICTIONARY_BYTES) : match.start()].rpartition(b"obj")[2]
        position = end + len(b"endstream")
        filters = _FILTERS.search(dictionary)
        if filters and not _HOLDS_NO_TEXT.search(dictionary) and (data := body[match.end() : end]).strip():
            yield dictionary, base64.a85decode(data.strip(), adobe=True) if filters["ascii"] else data


def _is_whole(data: bytes) -> bool:
    inflater = zlib.decompressobj()
    for start in range(0, len(data), _CHUNK_BYTES):
        inflater.decompress(data[start : start + _CHUNK_BYTES])
    return inflater.eof or data.rstrip(b"\r\n").endswith(_OPEN_END)
