"""An HTML page to Markdown, in three stages: `prepare`, `select`, `render`. What stands beside them is shared."""
