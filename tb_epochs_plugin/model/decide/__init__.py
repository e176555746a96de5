"""Decide: from a description and the user's settings to a plan. It never sees a column."""
