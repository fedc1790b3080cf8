"""Which rows count, and whose they are."""
