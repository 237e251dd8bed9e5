"""Where to listen, and the token."""

import re
from dataclasses import dataclass, field
from typing import Self

from streamnb.errors import SettingsError

SHORTEST_TOKEN = 16

_ADDRESS = re.compile(r"(?:(?:\[(?P<v6>[^]]+)\]|(?P<host>[^:\s]+))?:)?(?P<port>[0-9]{1,5})")


@dataclass(frozen=True)
class HttpSettings:
    host: str
    port: int
    token: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if self.token is not None and not re.fullmatch(f"[!-~]{{{SHORTEST_TOKEN},}}", self.token):
            raise SettingsError(
                f"the HTTP token must be at least {SHORTEST_TOKEN} ASCII characters without "
                "spaces; `openssl rand -hex 16` makes one"
            )

    @classmethod
    def parse(cls, address: str, token: str | None = None) -> Self:
        found = _ADDRESS.fullmatch(address)
        if not found or int(found["port"]) > 65535:
            raise SettingsError("--http takes PORT or HOST:PORT, such as 8080 or 0.0.0.0:8080")
        return cls(found["v6"] or found["host"] or "127.0.0.1", int(found["port"]), token)
