"""The screen of `webreach chat`."""
