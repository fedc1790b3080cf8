"""From fits to what researchers report: norms, scores, checks and comparisons."""
