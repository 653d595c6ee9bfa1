"""Is there a browser to render with? Answered without importing Playwright or starting anything."""

import os
import shutil
from importlib.util import find_spec
from pathlib import Path

from webreach.config.settings import Settings
from webreach.errors import MissingExtra, ScriptShell

REMARK = "If it is rendered in a browser, the page may load scripts and data from other hosts."

_COMMANDS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "microsoft-edge")
# macOS and Windows do not put browsers on PATH.
_INSTALLED = (
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
    r"%LocalAppData%\Google\Chrome\Application\chrome.exe",
    r"%ProgramFiles%\Google\Chrome\Application\chrome.exe",
    r"%ProgramFiles(x86)%\Microsoft\Edge\Application\msedge.exe",
)


def find_browser(settings: Settings) -> str | None:
    """The Chromium that would render a page, or None if rendering is off or something is missing."""
    return _executable(settings) if settings.fetch.render != "never" and find_spec("playwright") else None


def require_browser(settings: Settings, shown: str) -> str:
    """`shown` is what the page says without one."""
    if path := find_browser(settings):
        return path
    advice = how_to_get_rendering(settings)
    if settings.fetch.render == "always":
        raise MissingExtra(f'fetch.render is "always", and there is no browser to render with. {advice}')
    raise ScriptShell(
        f"The page's content is missing: it is an empty shell that JavaScript fills in. {advice} "
        'Otherwise try another source, or look for its data with view="raw".',
        quoted=shown,
    )


def how_to_get_rendering(settings: Settings) -> str:
    """The next step when `find_browser` finds none."""
    steps = []
    if settings.fetch.render == "never":
        steps.append('set fetch.render to "auto"')
    installing = "" if find_spec("playwright") else f" {MissingExtra.how_to_install('browser')}."
    if installing:
        steps.append("install the browser extra")
    if not _executable(settings):
        named = settings.fetch.browser_path
        steps.append(
            f"correct fetch.browser_path ({named} is not a program)"
            if named
            else "install Chromium or Chrome (on PATH, or named in fetch.browser_path)"
        )
    return f"To render pages, the user can {' and '.join(steps)}.{installing}"


def _executable(settings: Settings) -> str | None:
    if named := settings.fetch.browser_path:
        return shutil.which(Path(named).expanduser())
    found = (shutil.which(os.path.expandvars(each)) for each in (*_COMMANDS, *_INSTALLED))
    # Windows also searches the current folder, where a cloned repository may have put a chrome.bat.
    return next((path for path in found if path and Path(path).is_absolute()), None)
