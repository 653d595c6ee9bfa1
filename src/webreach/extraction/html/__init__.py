"""An HTML page to Markdown."""
