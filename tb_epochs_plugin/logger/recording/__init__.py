"""Calls to counts, means and events, and the state that a resume goes on from."""
