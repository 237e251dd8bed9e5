"""Properties in kafka-python's spelling, and its exceptions in ours."""

import logging
import re
import ssl
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from kafka import OffsetAndMetadata, TopicPartition
from kafka.errors import (
    KafkaConnectionError,
    KafkaError,
    KafkaTimeoutError,
    RequestTimedOutError,
    RetriableError,
)
from kafka.net import KafkaNetClient

from streamnb.errors import SettingsError

from ..errors import RefusedError, UnreachableError
from ..interface import Offsets
from ..known_properties import Role
from ..properties import Properties

_NAMES = {"sasl.username": "sasl_plain_username", "sasl.password": "sasl_plain_password"}

OUT_OF_REACH = (KafkaTimeoutError, RetriableError)
_REFUSAL = re.compile("Sasl|SSL")
_TIMEOUTS = (KafkaTimeoutError, RequestTimedOutError)


class _LastProblem(logging.Handler):
    """A request that times out does not say why; the client's log does."""

    text = ""

    def emit(self, record: logging.LogRecord) -> None:
        arguments = record.args if isinstance(record.args, tuple) else ()
        for argument in arguments:
            # A broker hangs up after it refuses a client, which says less than the refusal.
            vague = isinstance(argument, KafkaConnectionError) and _REFUSAL.search(self.text)
            if isinstance(argument, Exception) and not (vague or isinstance(argument, _TIMEOUTS)):
                self.text = str(argument)


# The client logs every attempt to connect, and at debug level its password.
_last_problem = _LastProblem(logging.WARNING)
logging.getLogger("kafka").addHandler(_last_problem)
logging.getLogger("kafka").propagate = False


def config(properties: Properties, role: Role) -> dict[str, Any]:
    given = properties.of(role)
    named = {
        _NAMES.get(name, name.replace(".", "_")): value
        for name, value in given.items()
        if not name.startswith("ssl.")
    }
    if "SSL" in given["security.protocol"]:
        named["ssl_context"] = context = _tls_context(given)
        named["ssl_check_hostname"] = context.check_hostname
    if named.get("compression_type") == "none":
        del named["compression_type"]
    if role != "admin":
        named |= {"kafka_client": _client_that_creates_no_topics, "metrics_enabled": False}
    return {**named, "bootstrap_timeout_ms": properties.timeout * 1000}


def _client_that_creates_no_topics(**settings: Any) -> Any:
    """Consumers and producers accept this setting, but never pass it on."""
    client = KafkaNetClient(**settings)
    client.cluster.config["allow_auto_create_topics"] = False
    return client


def _tls_context(given: dict[str, Any]) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=given.get("ssl.ca.location"))
        if certificate := given.get("ssl.certificate.location"):
            # Without a password, OpenSSL would prompt for one.
            password = given.get("ssl.key.password", "")
            context.load_cert_chain(certificate, given["ssl.key.location"], password)
    except OSError as error:
        raise SettingsError(
            f"cannot load the TLS files ({error}); check the ssl.* paths and ssl.key.password"
        ) from error
    context.check_hostname = given.get("ssl.endpoint.identification.algorithm") != "none"
    return context


@contextmanager
def translated_errors(properties: Properties) -> Iterator[None]:
    try:
        yield
    except OUT_OF_REACH as error:
        cause, _last_problem.text = _last_problem.text or error, ""
        # The client sometimes sees the broker hang up on a login before it reads the reason.
        if "SASL" in properties.of("admin")["security.protocol"] and "disconnected" in str(cause):
            cause = f"{cause}, which a wrong sasl.username or sasl.password can cause"
        raise UnreachableError(properties.bootstrap, cause) from error
    except KafkaError as error:
        raise RefusedError(error) from error


def topic_partitions(offsets: Mapping[str, Offsets], note: str) -> dict[Any, Any]:
    """confluent-kafka ends a note with a zero byte, and reads past the end of one without it."""
    return {
        TopicPartition(topic, partition): OffsetAndMetadata(offset, note and f"{note}\0")
        for topic, partitions in offsets.items()
        for partition, offset in partitions.items()
    }
