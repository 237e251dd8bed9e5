import logging
from contextlib import closing
from typing import Any

import click
import msgspec

from streamnb.errors import InputError, SettingsError

from ..feedback.joining import Feedback
from ..files.reading import Order
from ..kafka.interface import Producer
from ..kafka.topics import FORMAT_HEADER, check_name, input_topics
from ..records import Example, Rejection, as_string
from .file_options import file_options, open_source
from .kafka_options import bootstrap_option, client_options, create_topics_option, open_cluster
from .options import INPUT_PATH, config_option, fields_from, label_option, option

log = logging.getLogger("streamnb")


@click.command()
@click.argument("files", nargs=-1, required=True, type=INPUT_PATH)
@bootstrap_option
@option("--topic", required=True, metavar="TOPIC", help="Where the records go.")
@create_topics_option
@client_options
@option("--shuffle", is_flag=True, help="Mix the records, as a file sorted by class needs.")
@option("--ids-only", is_flag=True, help="Send ids and labels alone, for a feedback topic.")
@label_option
@file_options
@config_option
def send(
    files: tuple[str, ...], topic: str, create_topics: bool, ids_only: bool, **options: Any
) -> None:
    """Put the records of FILES on a topic, in order. - is standard input."""

    check_name(topic)
    # Whoever says where the labels are expects every record to have one.
    must = True if options["label_field"] or ids_only else None
    if ids_only:
        options |= _read_as_feedback(options)
    order: Order = "shuffled" if options["shuffle"] else "given"
    kind = Feedback if ids_only else None
    source = open_source(files, options, labeled=must, doing="Sending", order=order, kind=kind)
    with open_cluster(options) as cluster, closing(cluster.producer()) as producer:
        found = None
        try:
            for batch in source:
                if batch.records:
                    labeled = any(record.label is not None for record in batch.records)
                    found = found or input_topics(cluster, {topic: labeled}, create=create_topics)
                    limit = cluster.max_record_bytes
                    source.refuse(batch, _send(producer, topic, batch.records, limit, ids_only))
        except (InputError, SettingsError):
            # So that what was sent is all that came before the unreadable place.
            producer.flush()
            raise
        producer.flush()
    if source.accepted:
        log.info("Sent %s records to %s.", f"{source.accepted:,}", topic)
    source.finish()
    if not source.accepted:
        raise InputError("there were no records to send")


def _read_as_feedback(options: dict[str, Any]) -> dict[str, Any]:
    """Field options by which files are read as the feedback topic is. Readers insist on a text,
    so the id stands in for it."""
    id_field = fields_from(options, "feedback").id or "id"
    chosen = {"id_field": id_field, "text_field": [id_field], "feature_field": []}
    tables = click.get_current_context().meta
    tables["labeled"] = tables.get("feedback", {}) | chosen
    return chosen


def _send(
    producer: Producer, topic: str, records: list[Example], max_bytes: int, ids_only: bool
) -> list[Rejection]:
    keys, values, refused = [], [], []
    for place, record in enumerate(records):
        name = record.origin if record.id is None and isinstance(record, Feedback) else record.id
        if ids_only:
            if name is None:
                refused.append((place, "id is missing"))
                continue
            record.text = record.features = None
        key = None if name is None else as_string(name).encode()
        value = msgspec.json.encode(record)
        if len(key or b"") + len(value) <= max_bytes:
            keys.append(key)
            values.append(value)
        else:
            reason = f"over {max_bytes:,} bytes; raise the topic's limit and -X max.request.size"
            refused.append((place, reason))
    producer.send(topic, keys, values, [FORMAT_HEADER])
    return refused
