"""Asks, records, and hands out the permit that a call needs for each hop."""
