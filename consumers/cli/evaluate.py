from typing import Any

import click

from streamnb.errors import InputError

from .file_options import file_options, open_source
from .model_options import model_options, open_model
from .options import INPUT_PATH, config_option, json_option
from .output import show


@click.command()
@click.argument("file", type=INPUT_PATH)
@json_option
@file_options
@model_options
@config_option
def evaluate(file: str, as_json: bool, **options: Any) -> None:
    """Score a new model on FILE: predict each record, then learn it."""
    from streamnb.evaluation.metrics import Metrics

    from ..pipeline.parts import in_parts
    from ..pipeline.teaching import columns_of

    model, metrics = open_model(options), Metrics()
    source = open_source([file], options, labeled=True, doing="Scoring", order="mixed")

    def score(at: slice) -> None:
        messages, labels, weights = columns_of(model, batch.records[at])
        probabilities = model.predict_then_learn_many(messages, labels, weights)
        metrics.add(model.classes, probabilities, labels)

    for batch in source:
        parts = in_parts(model, len(batch.records), score)
        source.refuse(batch, [(at.start, str(error)) for at, error in parts if error])
    if source.accepted:
        show(metrics.summary(), as_json)
    source.finish()
    if not source.accepted:
        raise InputError("there were no records to evaluate")
