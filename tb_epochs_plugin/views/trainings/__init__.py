"""What is told of each training: its summary, state, settings and evidence."""
