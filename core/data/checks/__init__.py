"""Heuristics that question a reading of the data."""
