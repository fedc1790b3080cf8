"""A questionnaire's key, and its answers."""
