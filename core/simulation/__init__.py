"""Simulated data with a known truth: scenarios, and the bundled examples."""
