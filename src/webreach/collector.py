"""The garbage collector's tuning, for webreach's own processes. Much of a command's life is importing."""

import gc


def tune_for_start(command: str) -> None:
    # The model's library and the MCP SDK make objects by the 100,000 as they load.
    gc.set_threshold(1_000_000 if command in ("ask", "mcp") else 200_000)


def tune_for_serving() -> None:
    """Call this once all is loaded. A server lives long, so it lets less garbage gather than a command does."""
    gc.freeze()
    gc.set_threshold(20_000)


def tune_for_worker() -> None:
    gc.set_threshold(50_000)  # collecting in the midst of a page finds next to nothing


def tune_for_exit() -> None:
    gc.freeze()  # or the interpreter sweeps it all on its way out
