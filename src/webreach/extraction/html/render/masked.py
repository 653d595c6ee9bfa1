"""Cloudflare masks whatever looks like an e-mail address, `package@1.2` too, for a script to restore."""

from turbohtml import Element, Text

from webreach.extraction.html.dom import ClassIndex, replace

_LINK = "/cdn-cgi/l/email-protection#"


def unmask_texts(root: Element, classes: ClassIndex) -> None:
    for element in dict.fromkeys(root.select("[data-cfemail]") + classes.named(["__cf_email__"])):
        link = element.closest("a[href]") or element
        if text := _decoded(element.attr("data-cfemail") or "") or _address_in(link.attr("href") or ""):
            replace(element, Text(text))


def unmasked_link(href: str) -> str:
    return f"mailto:{address.replace('&amp;', '&')}" if _LINK in href and (address := _address_in(href)) else href


def _address_in(href: str) -> str:
    return _decoded(href.partition(_LINK)[2])


def _decoded(digits: str) -> str:
    """The first byte is the key to the others. Empty if they are damaged."""
    try:
        key, *masked = bytes.fromhex(digits)
        return bytes(byte ^ key for byte in masked).decode()
    except ValueError:
        return ""
