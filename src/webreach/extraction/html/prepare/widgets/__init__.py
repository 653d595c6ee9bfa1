"""What a page shows by other means than text. It starts at `wording`."""
