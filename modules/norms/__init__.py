"""The Norms page."""
