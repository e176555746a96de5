"""A view, applied to a logdir: which trainings it shows, and their groups, names and colours.

The tab, the figure and the report all draw the `Scene` of `stage.py`, and decide none of this.
"""
