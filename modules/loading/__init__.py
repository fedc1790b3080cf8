"""Loading a file and agreeing on how to read it."""
