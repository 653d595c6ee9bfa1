"""Feeds, images, Office files and plain text."""
