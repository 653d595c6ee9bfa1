"""The agent's tools: the web's, and those that work in its workspace."""
