"""Screening and excluding participants, in the same way for every kind of analysis."""
