"""Cards that every analysis can use: screening, exclusions, and files to build on."""
