"""One file for each model vendor whose own search or fetch can answer the tools."""
