"""Whole jobs, from files and settings to result files."""
