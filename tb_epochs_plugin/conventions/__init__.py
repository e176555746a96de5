"""Runs and tags to training, split and metric: general rules, and what single trainers do."""
