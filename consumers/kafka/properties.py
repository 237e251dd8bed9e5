"""Kafka's dotted properties, checked once and the same for both clients.

Any value may be a secret, so no message here shows one.
"""

import copy
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal, Self

from streamnb.errors import SettingsError

from .java import JAAS, translate, unescape

Role = Literal["admin", "consumer", "producer", "transactor"]

# What a record batch needs beside one key and value: its own header and streamnb's.
_RECORD_OVERHEAD = 256


def _whole(least: int) -> Callable[[str], int]:
    def parse(value: str) -> int:
        if not re.fullmatch(r"[0-9]{1,9}", value) or int(value) < least:
            raise ValueError(f"a whole number from {least} to 999999999")
        return int(value)

    return parse


def _one_of(*choices: str) -> Callable[[str], str]:
    def parse(value: str) -> str:
        for choice in choices:
            if choice.lower() == value.lower():
                return choice
        raise ValueError(" or ".join(choices))

    return parse


def _file(value: str) -> str:
    if not Path(value).is_file():
        raise ValueError("the path of a PEM file that exists")
    return value


@dataclass(frozen=True)
class _Property:
    parse: Callable[[str], Any]
    default: Any = None
    only: Role | None = None


_KNOWN = {
    "client.id": _Property(str, "streamnb"),
    "client.rack": _Property(str, only="consumer"),
    # An unreachable broker is reported after this long.
    "default.api.timeout.ms": _Property(_whole(100), 10_000),
    "request.timeout.ms": _Property(_whole(1000), only="producer"),
    # A group finds added partitions within this time.
    "metadata.max.age.ms": _Property(_whole(100), 10_000),
    "reconnect.backoff.ms": _Property(_whole(0)),
    "reconnect.backoff.max.ms": _Property(_whole(0), 2000),
    "retry.backoff.ms": _Property(_whole(1)),
    "security.protocol": _Property(
        _one_of("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"), "PLAINTEXT"
    ),
    "sasl.mechanism": _Property(_one_of("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512")),
    "sasl.username": _Property(str),
    "sasl.password": _Property(str),
    "ssl.ca.location": _Property(_file),
    "ssl.certificate.location": _Property(_file),
    "ssl.key.location": _Property(_file),
    "ssl.key.password": _Property(str),
    "ssl.endpoint.identification.algorithm": _Property(_one_of("https", "none")),
    "fetch.min.bytes": _Property(_whole(1), only="consumer"),
    "fetch.max.bytes": _Property(_whole(1), only="consumer"),
    "fetch.max.wait.ms": _Property(_whole(1), 100, "consumer"),
    "max.partition.fetch.bytes": _Property(_whole(1), only="consumer"),
    # The partitions of a worker that died for good move after one session timeout.
    "session.timeout.ms": _Property(_whole(1), 20_000, "consumer"),
    "heartbeat.interval.ms": _Property(_whole(1), 1000, "consumer"),
    "max.poll.interval.ms": _Property(_whole(1), only="consumer"),
    "batch.size": _Property(_whole(1), 262_144, "producer"),
    "linger.ms": _Property(_whole(0), 1, "producer"),
    "compression.type": _Property(
        _one_of("none", "gzip", "snappy", "lz4", "zstd"), only="producer"
    ),
    "delivery.timeout.ms": _Property(_whole(1), 120_000, "producer"),
    "max.request.size": _Property(_whole(16_384), 1_048_576, "producer"),
    # A worker that died for good holds up readers of its output for this long.
    "transaction.timeout.ms": _Property(_whole(2000), 20_000, "transactor"),
}

# librdkafka's names for the same things.
_ALIASES = {
    "sasl.mechanisms": "sasl.mechanism",
    "fetch.wait.max.ms": "fetch.max.wait.ms",
    "message.max.bytes": "max.request.size",
    "message.timeout.ms": "delivery.timeout.ms",
    "topic.metadata.refresh.interval.ms": "metadata.max.age.ms",
    "compression.codec": "compression.type",
    "queue.buffering.max.ms": "linger.ms",
}

# The guarantees rest on these. A shared properties file may repeat them.
_FIXED = {
    "acks": ("all", "-1"),
    "enable.idempotence": ("true",),
    "enable.auto.commit": ("false",),
    "isolation.level": ("read_committed",),
    "allow.auto.create.topics": ("false",),
    "client.dns.lookup": ("use_all_dns_ips",),
}

_WAYS_OUT = {
    r"bootstrap\.servers": "use --bootstrap",
    r"group\.id": "use --group",
    r"group\.instance\.id": "remove it, as each state folder names its own member",
    r"auto\.offset\.reset": "use --from",
    r"config\.providers.*": "only ${env:NAME} is read, so put the secret in a variable",
    r"ssl\.(key|trust)store\..*": "export the store as PEM (keytool -list -rfc, or openssl "
    "pkcs12), and set ssl.ca.location, ssl.certificate.location and ssl.key.location",
    r"retries|transactional\.id|partitioner.*|enable\.auto\.offset\.store|max\.in\.flight.*": (
        "remove it, as the delivery guarantees depend on it"
    ),
}


class Properties:
    """Checked properties with streamnb's defaults, under the Java client's names."""

    def __init__(self, bootstrap: str, given: Mapping[str, str]) -> None:
        self.bootstrap = _check_bootstrap(bootstrap)
        values = {name: known.default for name, known in _KNOWN.items()}
        for name, value in translate(given).items():
            values.update(_check(_ALIASES.get(name, name), value))
        self._values = {name: value for name, value in values.items() if value is not None}
        _check_security(self._values)
        self._added: dict[str, Any] = {}
        self.timeout: float = self._values.pop("default.api.timeout.ms") / 1000
        request_bytes = self._values["max.request.size"]
        self.max_record_bytes: int = request_bytes - _RECORD_OVERHEAD
        self._values["batch.size"] = min(self._values["batch.size"], request_bytes)

    def of(self, role: Role) -> dict[str, Any]:
        chosen = {
            name: value for name, value in self._values.items() if _KNOWN[name].only in (None, role)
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


def _check_bootstrap(bootstrap: str) -> str:
    servers = [server.strip() for server in bootstrap.split(",")]
    for server in servers:
        address = re.fullmatch(r"(?:[\w.-]+|\[[\w:.%]+\])(?::([0-9]{1,5}))?", server)
        if not address or int(address[1] or 0) > 65535:
            raise SettingsError("--bootstrap must be HOST:PORT, or several with commas between")
    return ",".join(servers)


def _check(name: str, value: str) -> dict[str, Any]:
    if name in _KNOWN:
        try:
            return {name: _KNOWN[name].parse(value)}
        except ValueError as wanted:
            raise SettingsError(f"the Kafka property {name} must be {wanted}") from None
    if name in _FIXED:
        if value.lower() in _FIXED[name]:
            return {}
        raise SettingsError(f"streamnb relies on {name}={_FIXED[name][0]}; remove that property")
    ways_out = [way for pattern, way in _WAYS_OUT.items() if re.fullmatch(pattern, name)]
    ways_out += [f"did you mean {near}?" for near in get_close_matches(name, _KNOWN, 1, 0.8)]
    ways_out += [f"use only {', '.join(sorted(_KNOWN))}"]
    raise SettingsError(f"the Kafka property {name} is not supported; {ways_out[0]}")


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
