"""Callbacks that translate a trainer's hooks into calls of `EpochLogger`.

Each module imports its own trainer, and no other.
"""
