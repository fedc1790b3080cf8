"""Figures, as plain functions from results to matplotlib figures."""
