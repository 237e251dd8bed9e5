"""Places in a topic, as people write them."""

import re
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from streamnb.errors import SettingsError

from .interface import Cluster, Offsets, Topic

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}


@dataclass(frozen=True)
class Time:
    milliseconds: int


Position = Literal["earliest", "latest"] | Time | Offsets


def parse_position(text: str) -> Position:
    if text == "earliest":
        return "earliest"
    if text == "latest":
        return "latest"
    if re.fullmatch(r"\d{1,9}:\d{1,19}(,\d{1,9}:\d{1,19})*", text):
        return parse_offsets(text)
    if (age := parse_age(text)) is not None:
        return _time(time.time() - age)
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = None
    # Eight bare digits are a valid ISO date, but more likely meant as an offset.
    if moment is None or text.isdigit():
        raise SettingsError(
            f"{text!r} is not a position; use earliest, latest, offsets such as 0:120,1:98, "
            "a time such as 2026-03-01T12:00Z, or an age such as 2h"
        )
    return _time(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())


def parse_age(text: str) -> float | None:
    """The seconds in an age such as 2h."""
    age = re.fullmatch(r"(\d{1,12}(?:\.\d+)?)([smhdw])", text)
    return float(age[1]) * _SECONDS[age[2]] if age else None


def _time(seconds: float) -> Time:
    return Time(max(0, round(seconds * 1000)))


def parse_offsets(text: str) -> Offsets:
    pairs = (pair.split(":") for pair in text.split(",") if pair)
    return {int(partition): int(offset) for partition, offset in pairs}


def format_offsets(offsets: Offsets) -> str:
    return ",".join(f"{partition}:{offset}" for partition, offset in sorted(offsets.items()))


def resolve(position: Position, cluster: Cluster, topic: Topic) -> Offsets:
    """An offset in every partition. Those that a list of offsets leaves out are at their start."""
    if position == "latest":
        return cluster.end_offsets(topic)
    if position == "earliest":
        return cluster.start_offsets(topic)
    # Taken first, so that a record that arrives between the two questions is not skipped.
    ends = cluster.end_offsets(topic)
    if isinstance(position, Time):
        return ends | cluster.offsets_at(topic, position.milliseconds)
    starts = cluster.start_offsets(topic)
    for partition, offset in position.items():
        if partition not in starts or not starts[partition] <= offset <= ends[partition]:
            raise SettingsError(
                f"{topic.name} has no position {partition}:{offset}; choose one from "
                f"{format_offsets(starts)} to {format_offsets(ends)}"
            )
    return starts | position
