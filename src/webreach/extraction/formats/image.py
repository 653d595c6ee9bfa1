"""An image is passed on as it is, with one line that describes it."""

import struct

from webreach.errors import DamagedDocument, ResponseTooLarge
from webreach.extraction.document import Document, Image
from webreach.extraction.sniff import describe_size, image_type

# Model vendors take 5 MB of base64, and 8,000 pixels a side. A request with more fails whole, on every later turn too.
MAX_IMAGE_BYTES = 3_500_000
MAX_IMAGE_SIDE_PIXELS = 8000

_JPEG_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}


def convert_image(body: bytes) -> Document:
    media_type = image_type(body) or ""
    if len(body) > MAX_IMAGE_BYTES:
        raise ResponseTooLarge(
            f"This image ({media_type}, {describe_size(len(body))}) is over the {MAX_IMAGE_BYTES / 1e6} MB "
            "that models accept. Look for a smaller version of it."
        )
    try:
        width, height = _dimensions(body, media_type)
    except (struct.error, IndexError):
        raise DamagedDocument(
            f"This image ({media_type}, {describe_size(len(body))}) is cut short or damaged. Look for another copy."
        ) from None
    if max(width, height) > MAX_IMAGE_SIDE_PIXELS:
        raise ResponseTooLarge(
            f"This image ({media_type}, {width} x {height} pixels) is over the {MAX_IMAGE_SIDE_PIXELS:,} pixels a side "
            "that models accept. Look for a smaller version of it."
        )
    return Document(
        f"Image: {media_type}, {width} x {height} pixels, {describe_size(len(body))}",
        content_type=media_type,
        image=Image(body, media_type),
    )


def _dimensions(body: bytes, media_type: str) -> tuple[int, ...]:
    if media_type == "image/png":
        return struct.unpack_from(">II", body, 16)
    if media_type == "image/gif":
        return struct.unpack_from("<HH", body, 6)
    return _jpeg_dimensions(body) if media_type == "image/jpeg" else _webp_dimensions(body)


def _jpeg_dimensions(body: bytes) -> tuple[int, int]:
    at = 2
    while body[at] != 0xFF or body[at + 1] not in _JPEG_FRAMES:
        is_segment = body[at] == 0xFF and body[at + 1] != 0xFF  # anything else is padding
        at += 2 + struct.unpack_from(">H", body, at + 2)[0] if is_segment else 1
    height, width = struct.unpack_from(">HH", body, at + 5)
    return width, height


def _webp_dimensions(body: bytes) -> tuple[int, int]:
    if body[12:16] == b"VP8X":
        width, height = (int.from_bytes(side, "little") + 1 for side in struct.unpack_from("3s3s", body, 24))
        return width, height
    if body[12:16] == b"VP8L":
        (bits,) = struct.unpack_from("<I", body, 21)
        return (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
    width, height = struct.unpack_from("<HH", body, 26)
    return width & 0x3FFF, height & 0x3FFF
