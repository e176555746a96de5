"""What is shown of trainings: epoch values, charts, groups, best epochs and tables."""
