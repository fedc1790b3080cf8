"""The files and the report of an analysis of effects."""
