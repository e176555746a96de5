"""Digits, CSV, JSON and the exported table."""
