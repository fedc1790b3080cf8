"""The figures of a questionnaire's scores."""
