"""One search, and reading its results."""
