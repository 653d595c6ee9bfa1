"""Outside services, and the client that they share."""
