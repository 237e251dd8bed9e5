"""The loop that one would write by hand with a Kafka client and a peer's model.

It writes streamnb's fields with the same JSON library. Offsets commit on a timer, whether or not
the output was acknowledged, which is less than streamnb promises and cheaper.
"""

import collections
import gc
import itertools
import sys
from collections.abc import Callable
from pathlib import Path

import msgspec
import numpy as np

from streamnb.consumers.pipeline.predicting import LIKELIEST_CLASSES, Prediction, encode_each

from ..data import DataSet
from ..models import MODELS

Answer = Callable[[list[bytes], list[str]], list[bytes]]


class Message(msgspec.Struct, gc=False):
    id: str
    text: str


def answerer(model_name: str, training: DataSet) -> Answer:
    """Train a model, and return what turns values and their origins into encoded predictions."""
    model = MODELS[model_name](training.classes)
    model.learn_many(training.messages, training.labels)
    classes = np.array(training.classes, object)
    decode = msgspec.json.Decoder(Message).decode
    ok, version = itertools.repeat("ok"), itertools.repeat(f"00000000@0:{len(training.labels)}")

    def answer(values: list[bytes], origins: list[str]) -> list[bytes]:
        messages = list(map(decode, values))
        rows = np.asarray(model.predict_many([message.text for message in messages]))
        order = np.argsort(-rows, axis=1)[:, :LIKELIEST_CLASSES]
        names, chances = classes[order], np.take_along_axis(rows, order, axis=1)
        likeliest = map(dict, map(zip, names.tolist(), chances.tolist()))
        verdicts = names[:, 0].tolist(), chances[:, 0].tolist(), likeliest
        ids = [message.id for message in messages]
        return encode_each(list(map(Prediction, ids, ok, *verdicts, version, origins)))

    return answer


def confluent(bootstrap: str, source: str, output: str, answer: Answer) -> None:
    from confluent_kafka import Consumer, Producer

    broker = {"bootstrap.servers": bootstrap}
    # By default, fetching pauses for a whole second each time the local queue fills.
    reading = {"group.id": output, "auto.offset.reset": "earliest", "fetch.queue.backoff.ms": 10}
    consumer = Consumer(broker | reading)
    producer = Producer(broker | {"enable.idempotence": True, "linger.ms": 1})
    consumer.subscribe([source])
    while True:
        if (first := consumer.poll(0.1)) is not None:  # `consume` would wait for a full batch.
            records = [first, *consumer.consume(2000, 0)]
            origins = [f"{source}:{r.partition()}:{r.offset()}" for r in records]
            values = answer([r.value() for r in records], origins)
            for record, value in zip(records, values, strict=True):
                producer.produce(output, value, record.key())
        producer.poll(0)
        while len(producer) > 50_000:
            producer.poll(0.001)


def kafka_python(bootstrap: str, source: str, output: str, answer: Answer) -> None:
    from kafka import KafkaConsumer, KafkaProducer

    consumer = KafkaConsumer(
        source, bootstrap_servers=bootstrap, group_id=output, auto_offset_reset="earliest"
    )
    producer = KafkaProducer(bootstrap_servers=bootstrap, linger_ms=5, batch_size=1 << 19)
    unacknowledged = collections.deque()  # This client sets no limit on its own queue.
    while True:
        for records in consumer.poll(1000).values():
            origins = [f"{source}:{r.partition}:{r.offset}" for r in records]
            values = answer([r.value for r in records], origins)
            sent = [producer.send(output, v, r.key) for r, v in zip(records, values, strict=True)]
            unacknowledged.append(sent[-1])
            if len(unacknowledged) > 4:
                unacknowledged.popleft().get()


CLIENTS = {"confluent": confluent, "kafka-python": kafka_python}

if __name__ == "__main__":
    client, model_name, training_file, bootstrap, source, output = sys.argv[1:]
    answer = answerer(model_name, DataSet(*msgspec.json.decode(Path(training_file).read_bytes())))
    gc.freeze()
    gc.set_threshold(100_000)  # As streamnb's command line does.
    CLIENTS[client](bootstrap, source, output, answer)
