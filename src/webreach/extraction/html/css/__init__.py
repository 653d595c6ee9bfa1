"""As much of CSS as decides whether an element is shown."""
