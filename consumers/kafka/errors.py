"""Kafka's failures, in the same words for both clients."""

from streamnb.errors import StreamNBError


class BrokerError(StreamNBError):
    """Kafka refused something, or a topic is not as it must be."""


class UnreachableError(BrokerError):
    def __init__(self, bootstrap: str, cause: object) -> None:
        # Both clients go on trying a refused login until they time out.
        super().__init__(
            f"Kafka at {bootstrap} refused the login; "
            "check sasl.username, sasl.password and sasl.mechanism"
            if "authentication failed" in str(cause).lower()
            else f"cannot reach Kafka at {bootstrap} ({one_line(cause)}); check that it is "
            "running, and check --bootstrap and the security properties"
        )


class RefusedError(BrokerError):
    def __init__(self, cause: object) -> None:
        super().__init__(
            f"Kafka reported {one_line(cause)}; check the topics, the client's rights "
            "and the Kafka properties"
        )


class TopicDeletedError(BrokerError):
    def __init__(self, name: str) -> None:
        super().__init__(f"{name} was deleted while the worker ran; start it again")


class DeliveryError(BrokerError):
    def __init__(self, count: int, topic: str, cause: object) -> None:
        super().__init__(
            f"{count:,} record(s) could not be delivered, the first to {topic} "
            f"({one_line(cause)}); check the broker, the right to write, that the topic still "
            "exists, and that -X max.request.size is within the topic's max.message.bytes"
        )


class FailedDeliveries:
    """A producer's count of records that did not arrive. It never goes back to zero."""

    def __init__(self) -> None:
        self._count = 0
        self._first = ("", "")

    def note(self, topic: str, cause: str) -> None:
        if not self._count:
            self._first = (topic, cause)
        self._count += 1

    def raise_any(self) -> None:
        if self._count:
            raise DeliveryError(self._count, *self._first)


class FencedError(BrokerError):
    def __init__(self, name: str) -> None:
        super().__init__(f"another member has joined the group as {name}")


class GroupMovedError(BrokerError):
    def __init__(self) -> None:
        super().__init__("the group has rebalanced, or gone on without this member")


class OffsetGoneError(BrokerError):
    """The topic does not hold the offset that a reader needs next."""


def one_line(cause: object) -> str:
    return " ".join(str(cause).split())
