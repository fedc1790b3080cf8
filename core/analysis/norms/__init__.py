"""Item norms, with screening, reliability and model checks."""
