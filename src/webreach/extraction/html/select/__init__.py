"""The learned choice of a page's main content. It starts at `main_content`."""
