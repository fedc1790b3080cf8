"""From norms to a paper: screening, reliability, checks and the report."""
