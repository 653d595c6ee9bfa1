"""Values as people really set them."""

import os


def from_environment(variable: str) -> str:
    return unquoted(os.environ.get(variable, ""))


def unquoted(text: str) -> str:
    """Windows' `set` and `echo`, and Docker's --env-file, keep the quotes that a shell would remove."""
    text = text.strip()
    return text[1:-1].strip() if text[:1] in ("'", '"') and text.find(text[0], 1) == len(text) - 1 else text
