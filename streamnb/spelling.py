"""When two names that people typed are the same."""

import unicodedata


def folded(name: str) -> str:
    """What is left of a label or a column's name without case, outer spaces or Unicode's variants.

    >>> folded(" Ｓpam"), folded("Cafe\\u0301") == folded("CAFÉ")
    ('spam', True)
    """
    return unicodedata.normalize("NFKC", name).strip().casefold()
