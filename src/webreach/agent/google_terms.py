"""Google's terms: its results go only to its own models, and its citations and suggestions go with the answer."""

from collections.abc import Collection
from dataclasses import dataclass

from webreach.services.results import Citation
from webreach.tools.text import suggestion_links
from webreach.tools.toolbox import ToolOutput

CLEARED = (
    "[This result was cleared: Google's results are only for Google's models. Call the tool again if you need it.]"
)


@dataclass(frozen=True, slots=True)
class Suggestion:
    text: str
    url: str


class GoogleResults:
    """Which of a session's results, by the numbers of their entries, no other provider may be sent."""

    def __init__(self) -> None:
        self._googles: set[int] = set()
        self._unsourced: list[int] = []
        self._google_answered_last = False

    def note_answer(self, provider: str) -> None:
        """A result of unknown source counts as Google's once the session has been with Google."""
        self._google_answered_last = provider == "google"
        if self._google_answered_last:
            self._googles.update(self._unsourced)
            self._unsourced = []

    def note_result(self, number: int, services: Collection[str]) -> None:
        if is_googles(services) or (not services and self._google_answered_last):
            self._googles.add(number)
        elif not services:
            self._unsourced.append(number)

    def to_clear_for(self, provider: str) -> list[int]:
        return [] if provider == "google" else sorted(self._googles)

    def note_cleared(self, numbers: Collection[int]) -> str:
        """Return the line that tells the user."""
        self._googles.difference_update(numbers)
        results = "1 result is" if len(numbers) == 1 else f"{len(numbers)} results are"
        return f"{results} no longer sent: only Google's models may see Google's results."


def is_googles(services: Collection[str]) -> bool:
    return "google" in services


def may_enter_recap(services: Collection[str]) -> bool:
    """A recap outlives a change of provider, so nothing that may be Google's goes into one."""
    return bool(services) and not is_googles(services)


def citations_to_show(result: ToolOutput) -> tuple[Citation, ...]:
    return result.citations if is_googles(result.services) else ()


def suggestions_to_show(result: ToolOutput) -> tuple[Suggestion, ...]:
    return tuple(Suggestion(*link) for html in result.search_suggestions for link in suggestion_links(html))
