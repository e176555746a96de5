"""Which points of a directory are one training, and which were abandoned."""
