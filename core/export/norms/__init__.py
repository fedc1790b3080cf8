"""The files and the report of a set of norms."""
