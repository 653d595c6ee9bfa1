"""A prepared tree to Markdown. It starts at `blocks`."""
