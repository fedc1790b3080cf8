"""The core of likertnorms, free of any user interface."""
