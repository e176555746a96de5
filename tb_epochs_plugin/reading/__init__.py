"""Bytes to numpy columns, incrementally. This stage knows no trainer."""
