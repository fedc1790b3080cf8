"""The files and the report of a questionnaire's scores."""
