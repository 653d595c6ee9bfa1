"""Tell a tick, a cross and a dash by their outlines, since many icon sets paste a drawing that has no name."""

import re
from functools import lru_cache
from itertools import pairwise

from turbohtml import Element

TICK, CROSS, DASH = "✓", "✗", "–"

_Line = tuple[complex, complex]

# In a box of one by one, with the y axis pointing down.
_STROKES: dict[str, tuple[_Line, ...]] = {TICK: ((0.55j, 0.35 + 1j), (0.35 + 1j, 1)), CROSS: ((0, 1 + 1j), (1j, 1))}
_TOLERANCE = 0.22
_ARGUMENTS = {"m": 2, "l": 2, "t": 2, "h": 1, "v": 1, "s": 4, "q": 4, "c": 6, "a": 7}
_NUMBER = r"-?(?:\d{1,9}(?:\.\d*)?|\.\d+)(?:e-\d)?"
# An arc's two flags may touch each other and the next number.
_ARC = rf"({_NUMBER})[ ,]*({_NUMBER})[ ,]*({_NUMBER})[ ,]+([01])[ ,]*([01])[ ,]*({_NUMBER})[ ,]*({_NUMBER})"
_FRAME = r"(?i)M0[ ,]0(?:[hv][-\d]+){3,4}z?"  # the unpainted square that gives an icon its size
_MAX_PATH_CHARS = 900
_MAX_PARTS = 4


def sign_drawn_by(drawing: Element) -> str | None:
    parts = drawing.select("path,polyline,line")
    path = "".join(map(_path_of, parts)) if len(parts) <= _MAX_PARTS else ""
    return _sign_of_path(path) if 0 < len(path) <= _MAX_PATH_CHARS else None


def _path_of(part: Element) -> str:
    if part.tag == "line":
        return "M" + " ".join(part.attr(name) or "0" for name in ("x1", "y1", "x2", "y2"))
    if part.tag == "polyline":
        return f"M{part.attr('points')}"
    path = part.attr("d") or ""
    return "" if re.fullmatch(_FRAME, path) else f"M0 0{path}"


@lru_cache(maxsize=256)
def _sign_of_path(path: str) -> str | None:
    lines = _straight_lines(path)
    points = [point for start, end in lines for point in (start, (start + end) / 2, end)]
    if not points:
        return None
    xs, ys = [point.real for point in points], [point.imag for point in points]
    left, top = min(xs), min(ys)
    width, height = max(xs) - left, max(ys) - top
    if width > 4 * height:
        return DASH if len(lines) <= 4 and path.lower().count("c") <= 12 else None
    if not 0.7 * height < width < 1.8 * height:
        return None
    points = [complex((x - left) / width, (y - top) / height) for x, y in zip(xs, ys, strict=True)]
    for sign, strokes in _STROKES.items():
        reaches_the_ends = all(any(abs(p - end) < 1.3 * _TOLERANCE for p in points) for line in strokes for end in line)
        if reaches_the_ends and all(any(_distance(p, line) < _TOLERANCE for line in strokes) for p in points):
            return sign
    return None


def _straight_lines(path: str) -> list[_Line]:
    """Curves are left out: they only round the corners, or draw a ring around the sign."""
    lines: list[_Line] = []
    at = start = 0j
    for command, text in re.findall(r"(?i)([mlthvsqcaz])([^mlthvsqcaz]*)", path):
        kind = command.lower()
        if kind == "z":
            lines.append((at, at := start))
            continue
        found = [n for arc in re.findall(_ARC, text) for n in arc] if kind == "a" else re.findall(_NUMBER, text)
        for first, end in pairwise(range(0, len(found) + 1, _ARGUMENTS[kind])):
            origin, last = at if command == kind else 0j, float(found[end - 1])
            if kind in "hv":
                to = complex(origin.real + last, at.imag) if kind == "h" else complex(at.real, origin.imag + last)
            else:
                to = origin + complex(float(found[end - 2]), last)
            if kind == "m" and not first:
                start = to
            elif kind in "mlhv":
                lines.append((at, to))
            at = to
    longest = max((abs(end - start) for start, end in lines), default=0)
    return [(start, end) for start, end in lines if abs(end - start) > longest / 20]


def _distance(point: complex, line: _Line) -> float:
    start, end = line
    along = min(max(((point - start) / (end - start)).real, 0), 1)
    return abs(point - start - along * (end - start))
