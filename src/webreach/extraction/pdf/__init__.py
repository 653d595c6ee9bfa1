"""Reads PDF files, on top of PDFium. It runs in a worker only, and starts at `convert`."""
