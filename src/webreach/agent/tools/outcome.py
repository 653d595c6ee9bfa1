"""What one call comes to."""

from dataclasses import dataclass
from pathlib import PurePath
from traceback import extract_tb
from typing import Any

from webreach.agent.google_terms import Suggestion
from webreach.models.interface import Usage
from webreach.models.messages import Image
from webreach.services.results import Citation


@dataclass(frozen=True, slots=True)
class CallOutcome:
    text: str
    error: str | None = None
    services: tuple[str, ...] = ("local",)
    """Who answered. Empty when that is not known."""
    images: tuple[Image, ...] = ()
    read: tuple[str, ...] = ()
    searched: tuple[str, ...] = ()
    texts: tuple[str, ...] = ()
    """The pages' or files' own words, which an answer may quote."""
    found_tools: tuple[str, ...] = ()
    usage: Usage | None = None
    cost_usd: float = 0.0
    # The rest is for the turn, and is not part of the result's entry.
    google_citations: tuple[Citation, ...] = ()
    google_suggestions: tuple[Suggestion, ...] = ()
    unanswered: tuple[str, ...] = ()

    @classmethod
    def of_fault(cls, error: Exception) -> "CallOutcome":
        """One odd page or argument must not end a conversation. The error's text may be a page's, so it is left out."""
        where = extract_tb(error.__traceback__)[-1]
        fault = f"{type(error).__name__} at {PurePath(where.filename).name}:{where.lineno}"
        return cls(f"The call failed through a fault in webreach ({fault}). Try another way.", "internal_error")

    def fields(self, logged_text: str) -> dict[str, Any]:
        """For its entry. A text that is part of the result is stored as a span of it."""
        spans = [[at, at + len(text)] if (at := logged_text.find(text)) >= 0 else text for text in self.texts]
        fields = {
            "error": self.error,
            "services": self.services,
            "read": self.read,
            "searched": self.searched,
            "texts": spans,
            "found_tools": self.found_tools,
            "usage": self.usage
            and {"input_tokens": self.usage.input_tokens, "output_tokens": self.usage.output_tokens},
            "cost_usd": self.cost_usd,
        }
        return {name: value for name, value in fields.items() if value}
