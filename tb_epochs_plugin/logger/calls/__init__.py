"""A call's way from the training's thread to the logger's, and from other ranks to rank 0."""
