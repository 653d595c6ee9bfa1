"""Bytes in, a Document out. Nothing here opens a socket."""
