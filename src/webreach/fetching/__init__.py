"""From a destination to a converted page: redirects, cache, rendering."""
