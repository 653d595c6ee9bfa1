"""What a page's style sheets hide, and whether its linked ones are worth reading."""

from collections.abc import Container, Mapping

from turbohtml import Document, Element

from webreach.extract.html import states
from webreach.extract.html.declarations import Hiding
from webreach.extract.html.rules import Sheet
from webreach.extract.html.sheets import applying, in_cascade_order
from webreach.extract.html.styles import Cascade
from webreach.extract.html.tree import ClassIndex


class Styling:
    def __init__(self, root: Document | Element, base_url: str | None, linked: Mapping[str, str] | None) -> None:
        """`linked` is the CSS, by URL, of the linked sheets that were read."""
        self._elements, self._base_url, self._linked = applying(root), base_url, linked
        self.sheets = [Sheet(element.text) for element in self._elements if element.tag == "style"]
        self._missing: tuple[str, ...] = ()
        if linked is not None:
            self.sheets, self._missing = in_cascade_order(self._elements, base_url, linked)
        self._cascade: Cascade | None = None

    def hidden(self, body: Element, classes: ClassIndex, ids: Container[str]) -> dict[Element, Hiding]:
        if not self.sheets:
            return {}
        self._cascade = Cascade(self.sheets, body, classes, ids)
        return self._cascade.hidden(states.doubtful(body) if self._linked else ())

    def wanted(self, body: Element, settled: Container[Element]) -> tuple[str, ...]:
        """The URLs of the sheets that could tell whether all the text that is still in the page is shown.

        What is `settled` is known to be hidden, and was kept because it opens.
        """
        if self._linked is not None:
            return self._missing
        if not any(element.tag == "link" or "@import" in element.text for element in self._elements):
            return ()
        if all(element in settled or self._is_settled(element) for element in states.in_a_state(body)):
            return ()
        return in_cascade_order(self._elements, self._base_url, {})[1]

    def _is_settled(self, element: Element) -> bool:
        """A rule for every badge does not tell whether the one for "Sold out" is shown."""
        if element.matches("[style*=display i],[style*=visibility i],[role=tab]"):
            return True
        return self._cascade is not None and any(
            map(states.names_a_state, self._cascade.selectors_that_display(element))
        )
