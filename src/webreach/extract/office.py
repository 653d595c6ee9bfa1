"""Word, Excel, PowerPoint, OpenDocument, EPUB and RTF to Markdown. Runs in a worker only."""

import html
import io
import re
import zipfile

import anydoc

from webreach.errors import DamagedDocument, EncryptedDocument, ExpandingDocument, PageTooComplex, ScannedDocument
from webreach.extract.document import Document
from webreach.extract.kinds import OFFICE_TYPES, OLE_SIGNATURE, ZIP_SIGNATURE, describe_size, unsupported_type
from webreach.extract.office_parts import prepare
from webreach.extract.properties import iso_date, meaningful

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
    package = prepare(body)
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
    markdown = package.finish(_EMPTY_ROW.sub("", markdown).strip())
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
