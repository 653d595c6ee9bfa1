"""A turn's events as they are drawn, by `ask` and by the chat."""
