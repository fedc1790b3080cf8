"""From a file as the user has it to validated ratings or answers; study.py runs the stages."""
