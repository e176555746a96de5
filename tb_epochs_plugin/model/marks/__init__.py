"""A log with the records of `mark_epoch`. They are facts, so nothing is weighed."""
