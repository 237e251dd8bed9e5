"""A dead letter's reason as one of a few kinds, since its own words may quote the record."""

import re

_PATTERNS = {
    "invalid_json": r"invalid JSON|the JSON or mail|the record is not valid|a schema registry",
    "missing_text": r"text is missing",
    "missing_label": r"label is missing",
    "refused_label": r"(a )?label ",
    "unmatched_feedback": r"the (id|origin|message at) |id is missing",
    "too_large": r".{0,60} is over ",
    "wrong_type": r"Expected `|field ",
    "other": r"",
}
_MATCH = re.compile("|".join(f"(?P<{kind}>{start})" for kind, start in _PATTERNS.items())).match

KINDS = tuple(_PATTERNS)


def kind_of(reason: str) -> str:
    return ((found := _MATCH(reason)) and found.lastgroup) or "other"
