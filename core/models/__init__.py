"""The models and their fitting: arrays in, estimates out."""
