"""The passages that answer a question. It starts at `find`."""
