"""Pages that JavaScript builds, rendered in a Chromium that has no network of its own."""
