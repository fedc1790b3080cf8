"""What each survey tool adds to its exports."""
