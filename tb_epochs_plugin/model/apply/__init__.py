"""Apply: the arithmetic that puts a training's columns on its plan."""
