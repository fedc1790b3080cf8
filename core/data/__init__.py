"""From a file as the user has it to validated ratings."""
