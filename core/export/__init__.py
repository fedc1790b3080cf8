"""Results as the bytes of files."""
