"""Kafka properties as people write them, in a file or after -X."""

import re
from collections.abc import Iterable

from streamnb.errors import SettingsError

from .java import JAAS, unescape


def parse_properties(lines: Iterable[str], source: str, escaped: bool = False) -> dict[str, str]:
    """Read `key=value` lines, passing over blank ones and comments."""
    properties = {}
    numbered = enumerate(map(str.strip, lines), 1)
    for number, line in numbered:
        if line and not line.startswith(("#", "!")):
            # Only Java has this property, so only here is a backslash sure to be an escape.
            if line.startswith(JAAS):
                while line.endswith("\\"):
                    line = line[:-1] + next(numbered, (0, ""))[1]
                line = unescape(line) if escaped else line
            pair = re.fullmatch(r"([\w.-]+)\s*[=:]\s*(.*)", line, re.DOTALL)
            if not pair:
                raise SettingsError(f"{source} {number} is not a property; write it as key=value")
            properties[pair[1]] = pair[2]
    return properties
