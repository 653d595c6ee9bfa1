"""Web access for AI agents: `web_search` and `web_fetch`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from webreach import errors
from webreach.errors import Refused, WebError
from webreach.version import __version__

if TYPE_CHECKING:
    from webreach.agent.agent import Agent
    from webreach.blocking import fetch, search
    from webreach.config.settings import Settings
    from webreach.extraction.convert import extract
    from webreach.extraction.document import Document
    from webreach.fetching.page import Page
    from webreach.gate.questions import Answer, Question
    from webreach.policy.rules import Mode
    from webreach.searching.found import Found
    from webreach.services.results import Result
    from webreach.tools.frameworks import Tools
    from webreach.web import Web

_HOMES = {
    "Agent": "agent.agent",
    "Answer": "gate.questions",
    "Document": "extraction.document",
    "Found": "searching.found",
    "Mode": "policy.rules",
    "Page": "fetching.page",
    "Question": "gate.questions",
    "Result": "services.results",
    "Settings": "config.settings",
    "Tools": "tools.frameworks",
    "Web": "web",
    "extract": "extraction.convert",
    "fetch": "blocking",
    "search": "blocking",
}

__all__ = [
    "Agent",
    "Answer",
    "Document",
    "Found",
    "Mode",
    "Page",
    "Question",
    "Refused",
    "Result",
    "Settings",
    "Tools",
    "Web",
    "WebError",
    "__version__",
    "errors",
    "extract",
    "fetch",
    "search",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """Load each public name on first use, so that `import webreach` costs next to nothing."""
        if name not in _HOMES:
            raise AttributeError(f"module 'webreach' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"webreach.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
