import sys
from pathlib import Path
from typing import Any

import click

from streamnb.errors import InputError

from ..records import Decoder, Record
from .options import INPUT_PATH, config_option, field_options, fields_from, state_option


@click.command()
@click.argument("files", nargs=-1, type=INPUT_PATH)
@state_option
@click.option("--text", help="Predict this one message.")
@field_options
@config_option
def predict(files: tuple[str, ...], state: Path, text: str | None, **options: Any) -> None:
    """Print a prediction for each record of FILES, in order. - is standard input."""
    if bool(files) == (text is not None):
        raise click.UsageError("Give either FILES or --text.")
    from streamnb.storage.folder import read_checkpoint

    from .. import pipeline
    from ..files.source import FileSource

    saved = read_checkpoint(state)
    if text is not None:
        found, rejected = pipeline.predict(saved.model, [Record(text=text)], ["text:1"], saved.name)
        if rejected:
            raise InputError(rejected[0][1])
        sys.stdout.buffer.write(pipeline.encode_lines(found))
    decoder = Decoder(fields_from(options, "unlabeled"), labeled=False)
    source = FileSource(files, decoder, "Predicting")
    for batch in source:
        found, rejected = pipeline.predict(saved.model, batch.records, batch.origins(), saved.name)
        source.refuse(batch, rejected)
        sys.stdout.buffer.write(pipeline.encode_lines(found))
        sys.stdout.buffer.flush()
    source.finish()
