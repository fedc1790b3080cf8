"""From the responses as written to places on a scale."""
