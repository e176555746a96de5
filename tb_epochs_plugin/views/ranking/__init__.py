"""Which training is best, whether that is more than noise, and the table that shows it."""
