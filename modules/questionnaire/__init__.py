"""The Questionnaire page."""
