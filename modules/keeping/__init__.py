"""An analysis as one value, which outlasts a reload and can be saved and opened."""
