"""Showing text that came from a user."""


def printable(text: str) -> str:
    """Control characters are shown, not obeyed."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)
