"""Word, Excel, PowerPoint, OpenDocument, EPUB and RTF to Markdown. Runs in a worker only."""

import contextlib
import html
import io
import re
import zipfile
import zlib
from dataclasses import dataclass, field

import anydoc

from webreach.errors import DamagedDocument, EncryptedDocument, ExpandingDocument, PageTooComplex, ScannedDocument
from webreach.extraction.document import Document
from webreach.extraction.formats.properties import iso_date, meaningful
from webreach.extraction.markdown import squeeze
from webreach.extraction.sniff import OFFICE_TYPES, OLE_SIGNATURE, ZIP_SIGNATURE, describe_size, unsupported_type

_MAX_UNPACKED_BYTES = 100_000_000  # anydoc refuses larger parts, and says why
_MARKUP_PART = re.compile(r".*\.(?:xml|rels|opf|x?html?)")
_PROPERTIES_PART = re.compile(r"docProps/core\.xml|meta\.xml|.*\.opf")
# zipfile documents only the first. It lets through the others from a damaged or encrypted archive.
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)

# For what anydoc would lose without a word. These expect the prefixes that Office writes; other files go as they are.
_RUN = re.compile(rb"<([wa]):r(?: [^<>]*+)?>(?:[^<]++|<(?!/?\1:r[ >]))*+</\1:r>")
_RUN_TEXT = re.compile(rb"(<[wa]:t(?: [^<>]*+)?>)([^<]++)")
_HIDDEN_RUN = re.compile(rb'<w:vanish(?: w:val="(?:1|true|on)")? ?/>')
_RAISED = re.compile(rb'<w:vertAlign w:val="superscript"|<a:rPr [^<>]*?baseline="[1-9]')
_LOWERED = re.compile(rb'<w:vertAlign w:val="subscript"|<a:rPr [^<>]*?baseline="-[1-9]')
# anydoc would escape a tag, so noncharacters stand in for them.
_TAGS = {"\ufdd0": "<sup>", "\ufdd1": "</sup>", "\ufdd2": "<sub>", "\ufdd3": "</sub>"}
_STAND_IN = re.compile("\ufdd1\ufdd0|\ufdd3\ufdd2|[\ufdd0-\ufdd3]")
_UNCALCULATED = re.compile(rb'(<c r="\w++"(?: s="\d++")?)[^<>]*+><f[^<>]*+>([^<]++)</f>(?:<v ?/>|<v></v>)?</c>')
_HIDDEN_CELLS = re.compile(rb'<(?:sheet [^<>]*?state="(?:h|veryH)idden|(?:row|col) [^<>]*?hidden="(?:1|true))"')
_SLIDE_TITLE = re.compile(rb'<p:ph [^<>]*?type="(?:title|ctrTitle)"')
_FIRST_SHAPE = re.compile(rb"(?=<p:(?:sp|grpSp|graphicFrame|pic)[ >])")
_UNTITLED = (
    b'<p:sp><p:nvSpPr><p:nvPr><p:ph type="title"/></p:nvPr></p:nvSpPr>'
    b"<p:txBody><a:p><a:r><a:t>(untitled slide)</a:t></a:r></a:p></p:txBody></p:sp>"
)
_ASIDE_PART = re.compile(r"word/(header|footer|comment)s?\d*\.xml|xl/(comment)s[\w/]*\.xml")
_ASIDE_END = re.compile(rb"</(?:w:)?comment>")
_ASIDE_TEXT = re.compile(rb"<(?:w:)?t(?: [^<>]*+)?>([^<]++)|</w:p>|<w:(?:tab|br)/>")
_ACTIVE = re.compile(r"[\\`*<\[]")
_EMPTY_ROW = re.compile(r"^\|(?:  \|)+\n(?!\| ---)", re.MULTILINE)


def convert_office(body: bytes, content_type: str | None) -> Document:
    subject = f"This document ({describe_size(len(body))})"
    encrypted = EncryptedDocument(f"{subject} is encrypted and needs a password. Look for an open copy.")
    if body.startswith(OLE_SIGNATURE) and "EncryptedPackage".encode("utf-16-le") in body:
        raise encrypted
    if body.startswith(ZIP_SIGNATURE) and not zipfile.is_zipfile(io.BytesIO(body)):
        raise DamagedDocument(
            f"{subject} is truncated: its ending is missing. Fetch it again, or look for another copy."
        )
    package = _open_package(body)
    try:
        markdown = anydoc.to_markdown_bytes(package.body, ocr="reject")
    except anydoc.EncryptedError as error:
        raise encrypted from error
    except anydoc.ResourceLimitError as error:
        if error.limit == "max_xml_nodes":
            raise PageTooComplex(
                f"{subject} has too many cells or elements to convert. Look for a CSV version, or a smaller part."
            ) from error
        raise ExpandingDocument(
            f"{subject} expands beyond a safe size ({error.limit}) and was not read. Look for another version."
        ) from error
    except anydoc.UnsupportedError as error:
        raise unsupported_type(content_type, len(body)) from error
    except anydoc.ConvertError as error:
        raise DamagedDocument(f"{subject} is damaged ({error!s:.200}). Look for another copy.") from error
    markdown = package.finish(markdown)
    if not markdown and package.is_damaged:
        raise DamagedDocument(f"{subject} is damaged: none of its text can be read. Look for another copy.")
    if not markdown:
        raise ScannedDocument(f"{subject} holds no text: it is empty, or only pictures. Look for a text version.")

    suffix = anydoc.format_from_bytes(body) or ""
    return Document(
        markdown,
        notes=tuple(package.notes),
        content_type=OFFICE_TYPES["xls" if suffix == "xlsx" and body.startswith(OLE_SIGNATURE) else suffix],
        title=_field(package.properties, "dc:title"),
        author=_field(package.properties, "meta:initial-creator", "dc:creator"),
        published=iso_date(_field(package.properties, "dcterms:created", "meta:creation-date", "dc:date")),
    )


def _field(properties: str, *names: str) -> str | None:
    found = (re.search(rf"<{name}(?:\s[^<>]*)?(?<!/)>([^<]+)</", properties) for name in names)
    return next((meaningful(html.unescape(match[1])) for match in found if match), None)


@dataclass(slots=True)
class _Package:
    """A file mended for anydoc, and what anydoc would not tell of it."""

    body: bytes
    notes: list[str] = field(default_factory=list)
    asides: list[str] = field(default_factory=list)
    """Headers, footers and comments, as Markdown."""
    properties: str = ""
    """The Dublin Core part, which every zipped format has under a name of its own."""
    is_damaged: bool = False

    def finish(self, markdown: str) -> str:
        markdown = _STAND_IN.sub(lambda match: _TAGS.get(match[0], ""), _EMPTY_ROW.sub("", markdown).strip())
        return "\n\n".join([markdown, *dict.fromkeys(self.asides)]).strip()


def _open_package(body: bytes) -> _Package:
    package = _Package(body)
    # If it is no package, or none that Python reads, anydoc has the last word.
    with contextlib.suppress(*_ZIP_ERRORS), zipfile.ZipFile(io.BytesIO(body)) as archive:
        parts = [part for part in archive.infolist() if _MARKUP_PART.fullmatch(part.filename)]
        if sum(part.file_size for part in parts) <= _MAX_UNPACKED_BYTES:
            _inspect(archive, [part.filename for part in parts], package)
    return package


def _inspect(archive: zipfile.ZipFile, names: list[str], package: _Package) -> None:
    mended: dict[str, bytes] = {}
    has_hidden_cells = False
    for name in names:
        try:
            xml = archive.read(name)
        except _ZIP_ERRORS:
            package.is_damaged = True
            continue
        has_hidden_cells |= name.startswith("xl/") and b"idden" in xml and bool(_HIDDEN_CELLS.search(xml))
        if _PROPERTIES_PART.fullmatch(name):
            package.properties = xml.decode("utf-8", "replace")
        elif aside := _ASIDE_PART.fullmatch(name):
            package.asides += _asides(aside[1] or aside[2], _mend_runs(xml))
        elif (new := _mend(name, xml)) != xml:
            mended[name] = new
    if has_hidden_cells:
        package.notes.append("The workbook has hidden sheets, rows or columns, which are left out.")
    if package.is_damaged:
        package.notes.append("Part of this file is corrupt, so some of its content is missing. Look for another copy.")
    elif mended:
        package.body = _with_parts(package.body, mended)


def _mend(name: str, xml: bytes) -> bytes:
    if name.startswith("xl/"):
        # A program that writes a formula often leaves the result to Excel. The cell would come out empty.
        return _UNCALCULATED.sub(rb'\1 t="inlineStr"><is><t>=\2</t></is></c>', xml) if b"</f>" in xml else xml
    if name.startswith("ppt/") and b"<p:sld " in xml[:1000] and not _SLIDE_TITLE.search(xml):
        xml = _FIRST_SHAPE.sub(_UNTITLED, xml, count=1)  # or it would read as the rest of the slide before
    return _mend_runs(xml) if name.startswith(("word/", "ppt/")) else xml


def _mend_runs(xml: bytes) -> bytes:
    """Hidden text goes, and raised or lowered text is marked: 10<sup>6</sup> is not 106."""

    def mend(match: re.Match[bytes]) -> bytes:
        run = match[0]
        if _HIDDEN_RUN.search(run):
            return _RUN_TEXT.sub(rb"\1", run)
        marked = "\\1\ufdd0\\2\ufdd1" if _RAISED.search(run) else "\\1\ufdd2\\2\ufdd3" if _LOWERED.search(run) else ""
        return _RUN_TEXT.sub(marked.encode(), run) if marked else run

    return _RUN.sub(mend, xml) if any(word in xml for word in (b"<w:vanish", b"<w:vertAlign", b"baseline=")) else xml


def _asides(kind: str, xml: bytes) -> list[str]:
    texts = (b"".join(words or b" " for words in _ASIDE_TEXT.findall(item)) for item in _ASIDE_END.split(xml))
    lines = (_STAND_IN.sub("", squeeze(html.unescape(text.decode("utf-8", "replace")))) for text in texts)
    return [f"({kind}) " + _ACTIVE.sub(r"\\\g<0>", line) for line in lines if line and not line.isdigit()]


def _with_parts(body: bytes, parts: dict[str, bytes]) -> bytes:
    """Appends the new parts and lists them in place of the old, so that nothing else is unpacked."""
    file = io.BytesIO(body)
    with zipfile.ZipFile(file, "a") as archive:
        archive.filelist = [part for part in archive.filelist if part.filename not in parts]
        for name, xml in parts.items():
            del archive.NameToInfo[name]
            archive.writestr(name, xml)
    return file.getvalue()
