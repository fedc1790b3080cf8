"""Expectation propagation: the one engine behind the unequal-variance, person and group models."""
