"""Measure: what a training's columns show, as a small description. Nothing is weighed here."""
