"""The figures of a set of norms."""
