import sys
from pathlib import Path
from typing import Any

import click

from streamnb.errors import InputError

from ..records import Decoder, Record, Rejection
from .decision_options import explain_option
from .options import (
    INPUT_PATH,
    config_option,
    field_options,
    fields_from,
    losses_from_config,
    state_option,
)


@click.command()
@click.argument("files", nargs=-1, type=INPUT_PATH)
@state_option
@click.option("--text", help="Predict this one message.")
@explain_option
@field_options
@config_option
def predict(files: tuple[str, ...], state: Path, text: str | None, **options: Any) -> None:
    """Print a prediction for each record of FILES, in order. - is standard input."""
    if bool(files) == (text is not None):
        raise click.UsageError("Give either FILES or --text.")
    from streamnb.storage.folder import read_checkpoint

    from ..files.source import FileSource
    from ..pipeline import predicting

    saved = read_checkpoint(state)
    extras = predicting.Extras(losses_from_config(), options["explain"])

    def answer(part: predicting.Part) -> list[Rejection]:
        rejected: list[Rejection] = []
        for _, found in predicting.predict(saved.model, part.split(), saved.name, rejected, extras):
            sys.stdout.buffer.write(predicting.encode_lines(found))
        sys.stdout.buffer.flush()
        return rejected

    if text is not None and (bad := answer(predicting.Part([0], [Record(text=text)], ["text:1"]))):
        raise InputError(bad[0][1])
    decoder = Decoder(fields_from(options, "unlabeled"), labeled=False)
    source = FileSource(files, decoder, "Predicting")
    for batch in source:
        rows = range(len(batch.records))
        source.refuse(batch, answer(predicting.Part(rows, batch.records, batch.origins())))
    source.finish()
