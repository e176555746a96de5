"""Epoch values, metrics and their directions."""
