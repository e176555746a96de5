"""Bytes on their way to a disk or a bucket."""
