import logging
from contextlib import closing
from typing import Any

import click
import msgspec

from streamnb.errors import InputError, SettingsError

from ..files.reading import Order
from ..kafka.interface import Producer
from ..kafka.topics import FORMAT_HEADER, check_name, input_topics
from ..records import Example, Rejection, as_string
from .file_options import file_options, open_source
from .kafka_options import bootstrap_option, client_options, create_topics_option, open_cluster
from .options import INPUT_PATH, config_option, label_option, option

log = logging.getLogger("streamnb")


@click.command()
@click.argument("files", nargs=-1, required=True, type=INPUT_PATH)
@bootstrap_option
@option("--topic", required=True, metavar="TOPIC", help="Where the records go.")
@create_topics_option
@client_options
@option("--shuffle", is_flag=True, help="Mix the records, as a file sorted by class needs.")
@label_option
@file_options
@config_option
def send(files: tuple[str, ...], topic: str, create_topics: bool, **options: Any) -> None:
    """Put the records of FILES on a topic, in order. - is standard input."""

    check_name(topic)
    # Whoever says where the labels are expects every record to have one.
    must = True if options["label_field"] else None
    order: Order = "shuffled" if options["shuffle"] else "given"
    source = open_source(files, options, labeled=must, doing="Sending", order=order)
    with open_cluster(options) as cluster, closing(cluster.producer()) as producer:
        found = None
        try:
            for batch in source:
                if batch.records:
                    labeled = any(record.label is not None for record in batch.records)
                    found = found or input_topics(cluster, {topic: labeled}, create=create_topics)
                    too_large = _send(producer, topic, batch.records, cluster.max_record_bytes)
                    source.refuse(batch, too_large)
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


def _send(
    producer: Producer, topic: str, records: list[Example], max_bytes: int
) -> list[Rejection]:
    keys, values, too_large = [], [], []
    for place, record in enumerate(records):
        key = None if record.id is None else as_string(record.id).encode()
        value = msgspec.json.encode(record)
        if len(key or b"") + len(value) <= max_bytes:
            keys.append(key)
            values.append(value)
        else:
            reason = f"over {max_bytes:,} bytes; raise the topic's limit and -X max.request.size"
            too_large.append((place, reason))
    producer.send(topic, keys, values, [FORMAT_HEADER])
    return too_large
