"""The person-threshold model for questionnaires."""
