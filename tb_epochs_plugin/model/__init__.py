"""Labelled tracks to trainings: restarts, counters, evidence and timelines."""
