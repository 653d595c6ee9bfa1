"""What a page holds only as data: JSON-LD, microdata and a framework's state."""
