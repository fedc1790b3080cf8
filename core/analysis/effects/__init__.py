"""What moves the ratings: conditions, features of items and raters, and order."""
