"""The figures of an analysis of effects."""
