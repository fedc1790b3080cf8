"""Questionnaire scores, their population and their checks."""
