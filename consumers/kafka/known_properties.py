"""The Kafka properties that streamnb takes, with their defaults, and those that it refuses.

Any value may be a secret, so no message here shows one.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal

from streamnb.errors import SettingsError

Role = Literal["admin", "consumer", "producer", "transactor"]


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


KNOWN = {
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


def check_property(name: str, value: str) -> dict[str, Any]:
    """The parsed value under its Java name, or nothing if it only repeats a fixed one."""
    name = _ALIASES.get(name, name)
    if name in KNOWN:
        try:
            return {name: KNOWN[name].parse(value)}
        except ValueError as wanted:
            raise SettingsError(f"the Kafka property {name} must be {wanted}") from None
    if name in _FIXED:
        if value.lower() in _FIXED[name]:
            return {}
        raise SettingsError(f"streamnb relies on {name}={_FIXED[name][0]}; remove that property")
    ways_out = [way for pattern, way in _WAYS_OUT.items() if re.fullmatch(pattern, name)]
    ways_out += [f"did you mean {near}?" for near in get_close_matches(name, KNOWN, 1, 0.8)]
    ways_out += [f"use only {', '.join(sorted(KNOWN))}"]
    raise SettingsError(f"the Kafka property {name} is not supported; {ways_out[0]}")
