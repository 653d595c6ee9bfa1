"""The learned choice of a page's main content."""
