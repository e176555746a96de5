"""Users' text on a terminal."""


def printable(text: str) -> str:
    """Return `text` with its control characters spelled out, so that it cannot steer a terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
