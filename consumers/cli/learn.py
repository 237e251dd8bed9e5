import gc
import logging
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from streamnb.errors import InputError, SettingsError
from streamnb.spelling import folded

from .file_options import file_options, open_source
from .model_options import model_options, open_model
from .options import INPUT_PATH, config_option, label_option, state_option

log = logging.getLogger("streamnb")


@click.command()
@click.argument("files", nargs=-1, required=True, type=INPUT_PATH)
@state_option
@label_option
@file_options
@model_options
@config_option
def learn(files: tuple[str, ...], state: Path, **options: Any) -> None:
    """Add labeled FILES to the model in --state, or start one. - is standard input."""
    from streamnb.storage.folder import StateFolder

    from ..pipeline.teaching import describe_outcomes, teach

    source = open_source(files, options, labeled=True, doing="Learning", order="mixed")
    with StateFolder(state) as folder:
        saved = folder.newest()
        if saved and saved.stream is not None:
            raise SettingsError(
                f"{state} belongs to a worker, which learns only from its topic; "
                "put these records there with `streamnb send`"
            )
        model = open_model(options, saved.model if saved else None)
        source.match_columns(model.field_names)
        outcomes: Counter[Any] = Counter()
        gc.freeze()  # Spares every later collection the objects of the imports.
        # On one thread: handing records to another costs more than their overlap saves.
        for batch in source:
            lesson = teach(model, batch.records)
            source.refuse(batch, lesson.rejected)
            outcomes += lesson.outcomes
        if source.accepted:
            folder.save(model)
            known = describe_outcomes(outcomes)
            note = f" ({known})" if known else ""
            log.info("Learned %s records into %s%s.", f"{source.accepted:,}", state, note)
            _warn_of_twins(map(str, model.classes))
    source.finish()
    if not source.accepted:
        raise InputError("there were no records to learn")


def _warn_of_twins(classes: Iterable[str]) -> None:
    """Classes that a person would read as one, such as "spam" and "spam."."""
    by_look: dict[str, str] = {}
    for name in classes:
        if (first := by_look.setdefault(folded(name).rstrip(".。"), name)) != name:
            log.warning("%a and %a are two classes; --label-map makes one of them.", first, name)
