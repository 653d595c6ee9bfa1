import struct

import pytest

from tests.support.documents import png
from webreach.errors import DamagedDocument, ResponseTooLarge
from webreach.extraction.convert import convert

WEBP = b"RIFF\0\0\0\0WEBP"
# The first segment holds a thumbnail, whose frame is not the image's.
JPEG = b"\xff\xd8\xff\xe1\x00\x0b\xff\xc0\x00\x11\x08\x00\x01\x00\x01\xff\xc2\x00\x11\x08" + struct.pack(">HH", 20, 300)


@pytest.mark.parametrize(
    ("body", "name"),
    [
        (png(300, 20), "png"),
        (JPEG, "jpeg"),
        (b"GIF89a" + struct.pack("<HH", 300, 20), "gif"),
        (WEBP + b"VP8 " + bytes(10) + struct.pack("<HH", 300, 20), "webp"),
        (WEBP + b"VP8L" + bytes(5) + struct.pack("<I", 299 | 19 << 14), "webp"),
        (WEBP + b"VP8X" + bytes(8) + (299).to_bytes(3, "little") + (19).to_bytes(3, "little"), "webp"),
    ],
    ids=range(6),
)
def test_an_image_is_passed_on_with_its_real_type_and_dimensions(body, name):
    document = convert(body, content_type="image/jpeg")
    assert (document.image.data, document.image.media_type) == (body, f"image/{name}")
    assert document.markdown == f"Image: image/{name}, 300 x 20 pixels, {len(body)} bytes"


def test_an_image_that_a_model_would_reject_is_an_error():
    with pytest.raises(ResponseTooLarge, match=r"3\.5 MB"):
        convert(png() + bytes(3_500_000))
    with pytest.raises(ResponseTooLarge, match="8,000 pixels"):
        convert(png(9000, 1))
    with pytest.raises(DamagedDocument, match="cut short"):
        convert(png()[:18])
