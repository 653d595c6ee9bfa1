"""What a PDF page draws besides text: the rules of its tables, and what lies under or over its words."""

from collections.abc import Iterator
from ctypes import byref, c_int, cast
from typing import NamedTuple

from pypdfium2 import PdfMatrix, PdfPage, raw

from webreach.extract import pdfium
from webreach.extract.pdfium import Box, Colour, Handle

_MAX_RULE_WIDTH_POINTS = 4
_RECTANGLE_POINTS = 5
# A page with more is a map or a chart, and every word would be compared with each.
_MAX_SHAPES = 1000


class Area(NamedTuple):
    order: int
    box: Box
    colour: Colour | None
    """None unless it is a rectangle of one colour."""
    is_picture: bool


class Shapes:
    def __init__(self, page: PdfPage) -> None:
        self.rules: list[Box] = []
        self.areas: list[Area] = []
        self.text_order: dict[int, int] = {}
        """When each text object is drawn, by its address."""
        self.has_drawing = False
        handle, count = cast(page.raw, Handle), raw.FPDFPage_CountObjects(page)
        addresses = [pdfium.page_object(handle, index) for index in range(count)]
        for order, (address, kind, matrix) in enumerate(_walk(addresses, None)):
            if kind == raw.FPDF_PAGEOBJ_TEXT:
                self.text_order[address] = order
                continue
            self.has_drawing = True
            box = pdfium.bounds(Handle(address))
            box = matrix.on_rect(*box) if matrix else box
            if kind == raw.FPDF_PAGEOBJ_PATH:
                self._add_path(Handle(address), order, box)
            else:
                self.areas.append(Area(order, box, None, kind == raw.FPDF_PAGEOBJ_IMAGE))
        pictures = sum(_size_of(area.box) for area in self.areas if area.is_picture)
        self.picture_share = pictures / (_size_of(page.get_bbox()) or 1)
        del self.rules[_MAX_SHAPES:]
        self.areas = sorted(sorted(self.areas, key=lambda area: -_size_of(area.box))[:_MAX_SHAPES])

    def _add_path(self, path: Handle, order: int, box: Box) -> None:
        left, bottom, right, top = box
        if max(right - left, top - bottom) <= _MAX_RULE_WIDTH_POINTS:
            return
        if min(right - left, top - bottom) <= _MAX_RULE_WIDTH_POINTS:
            self.rules.append(box)
            return
        is_filled, is_stroked = c_int(), c_int()
        pdfium.path_mode(path, byref(is_filled), byref(is_stroked))
        is_rectangle = pdfium.path_points(path) == _RECTANGLE_POINTS
        if is_filled:
            colour = pdfium.fill_colour(path)
            self.areas.append(Area(order, box, colour if is_rectangle and colour[3] == 255 else None, False))
        if is_stroked and is_rectangle:
            self.rules += [(x, bottom, x, top) for x in (left, right)] + [(left, y, right, y) for y in (bottom, top)]


def _size_of(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def _walk(addresses: list[int], matrix: PdfMatrix | None) -> Iterator[tuple[int, int, PdfMatrix | None]]:
    """Each object in drawing order, with its kind and the matrix of the forms around it."""
    for address in addresses:
        handle = Handle(address)
        kind = pdfium.object_type(handle)
        if kind != raw.FPDF_PAGEOBJ_FORM:
            yield address, kind, matrix
            continue
        form, own = cast(handle, raw.FPDF_PAGEOBJECT), raw.FS_MATRIX()
        raw.FPDFPageObj_GetMatrix(form, own)
        members = [pdfium.form_object(handle, index) for index in range(raw.FPDFFormObj_CountObjects(form))]
        yield from _walk(members, PdfMatrix.from_raw(own).multiply(matrix or PdfMatrix()))
