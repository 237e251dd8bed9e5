"""Kafka's dotted properties, checked once and the same for both clients.

Any value may be a secret, so no message here shows one.
"""

import copy
import re
from collections.abc import Mapping
from typing import Any, Self

from streamnb.errors import SettingsError

from .java import translate
from .known_properties import KNOWN, Role, check_property

# What a record batch needs beside one key and value: its own header and streamnb's.
_RECORD_OVERHEAD = 256


class Properties:
    """Checked properties with streamnb's defaults, under the Java client's names."""

    def __init__(self, bootstrap: str, given: Mapping[str, str]) -> None:
        self.bootstrap = _check_bootstrap(bootstrap)
        values = {name: known.default for name, known in KNOWN.items()}
        for name, value in translate(given).items():
            values.update(check_property(name, value))
        self._values = {name: value for name, value in values.items() if value is not None}
        _check_security(self._values)
        self._added: dict[str, Any] = {}
        self.timeout: float = self._values.pop("default.api.timeout.ms") / 1000
        request_bytes = self._values["max.request.size"]
        self.max_record_bytes: int = request_bytes - _RECORD_OVERHEAD
        self._values["batch.size"] = min(self._values["batch.size"], request_bytes)

    def of(self, role: Role) -> dict[str, Any]:
        chosen = {
            name: value for name, value in self._values.items() if KNOWN[name].only in (None, role)
        }
        return {"bootstrap.servers": self.bootstrap, **chosen, **self._added}

    def transactional(self, name: str) -> Self:
        """The properties for a producer that writes in transactions."""
        timeout = self._values["transaction.timeout.ms"]
        changed = copy.copy(self)
        changed._added = {
            "transactional.id": name,
            "transaction.timeout.ms": timeout,
            "delivery.timeout.ms": min(timeout, self._values["delivery.timeout.ms"]),
            # A transaction that closely follows another is told to try again.
            "retry.backoff.ms": self._values.get("retry.backoff.ms", 5),
        }
        return changed


def _check_bootstrap(bootstrap: str) -> str:
    servers = [server.strip() for server in bootstrap.split(",")]
    for server in servers:
        address = re.fullmatch(r"(?:[\w.-]+|\[[\w:.%]+\])(?::([0-9]{1,5}))?", server)
        if not address or int(address[1] or 0) > 65535:
            raise SettingsError("--bootstrap must be HOST:PORT, or several with commas between")
    return ",".join(servers)


def _check_security(values: Mapping[str, Any]) -> None:
    # Both clients would ignore these properties and connect unprotected.
    protocol = values["security.protocol"]
    for name in values:
        layer = name.partition(".")[0].upper()
        if layer in ("SSL", "SASL") and layer not in protocol:
            choices = "SASL_SSL or " + ("SSL" if layer == "SSL" else "SASL_PLAINTEXT")
            raise SettingsError(f"{name} has no effect unless security.protocol is {choices}")
    if "SASL" in protocol:
        for name in ("sasl.mechanism", "sasl.username", "sasl.password"):
            if not values.get(name):
                raise SettingsError(f"security.protocol={protocol} needs the property {name}")
    if ("ssl.certificate.location" in values) != ("ssl.key.location" in values):
        raise SettingsError("set both ssl.certificate.location and ssl.key.location, or neither")
