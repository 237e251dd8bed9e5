import sys
from pathlib import Path
from typing import Any

import click

from streamnb.errors import InputError

from ..files.reading import FileBatch
from ..records import Record, Rejection
from .decision_options import explain_option
from .file_options import file_options, open_source
from .options import INPUT_PATH, config_option, losses_from_config, option, state_option


@click.command()
@click.argument("files", nargs=-1, type=INPUT_PATH)
@state_option
@click.option("--text", help="Predict this one message.")
@option(
    "--output-format",
    type=click.Choice(["jsonl", "csv"]),
    default="jsonl",
    show_default=True,
    help="CSV keeps the input's columns, and is safe to open in a spreadsheet.",
)
@explain_option
@file_options
@config_option
def predict(files: tuple[str, ...], state: Path, text: str | None, **options: Any) -> None:
    """Print a prediction for each record of FILES, in order. - is standard input."""
    if bool(files) == (text is not None):
        raise click.UsageError("Give either FILES or --text.")
    from streamnb.storage.folder import read_checkpoint

    from ..files.csv_writer import CsvWriter
    from ..pipeline import predicting

    saved = read_checkpoint(state)
    extras = predicting.Extras(losses_from_config(), options["explain"])
    table = CsvWriter(sys.stdout.buffer) if options["output_format"] == "csv" else None

    def answer(batch: FileBatch) -> list[Rejection]:
        rejected: list[Rejection] = []
        parts = predicting.Part(range(len(batch.records)), batch.records, batch.origins()).split()
        for rows, found in predicting.predict(saved.model, parts, saved.name, rejected, extras):
            if table:
                table.write(batch, rows, found)
            else:
                sys.stdout.buffer.write(predicting.encode_lines(found))
        sys.stdout.buffer.flush()
        return rejected

    if text is not None:
        if bad := answer(FileBatch(["text"], [1], [Record(text=text)])):
            raise InputError(bad[0][1])
        return
    source = open_source(files, options, labeled=False, doing="Predicting")
    source.match_columns(saved.model.field_names)
    for batch in source:
        source.refuse(batch, answer(batch))
    source.finish()
