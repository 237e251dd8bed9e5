import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from streamnb.errors import InputError, SettingsError

from ..files.reading import Order
from ..records import as_string
from .file_options import file_options, open_source
from .model_options import MODEL_HELP, open_model, setting_options
from .options import INPUT_PATH, config_option, json_option, losses_from_config, option
from .output import printable, show, show_table

if TYPE_CHECKING:
    from streamnb.evaluation import Evaluation

    from ..files.source import FileSource

_MISTAKES = 10
_CLASSES_SHOWN = 20

log = logging.getLogger("streamnb")


@click.command()
@click.argument("file", type=INPUT_PATH)
@json_option
@option(
    "--report",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    metavar="FILE.html",
    help="Also write a page with charts and the worst mistakes.",
)
@option("--positive", metavar="LABEL", help="The class to catch, for ROC area and recall.")
@option("--test", type=INPUT_PATH, help="Learn FILE, then score this file without learning it.")
@option("--shuffle", is_flag=True, help="Shuffle FILE, even if it is not sorted by class.")
@option("--delay", default=0, metavar="N", help="Learn each label N messages late.")
@option("--reveal", default=1.0, metavar="SHARE", help="Learn only this share of the labels.")
@option("--uncertain", is_flag=True, help="Reveal the least certain, not a random share.")
@file_options
@option("--model", multiple=True, metavar="NAME", help=f"Repeat it to compare. {MODEL_HELP}")
@setting_options
@config_option
def evaluate(file: str, test: str | None, report: Path | None, **options: Any) -> None:
    """Score a new model on FILE: predict each record, then learn it."""
    from streamnb.evaluation import Evaluation

    if report:
        _check_report(report)
    models = [open_model(options | {"model": name}) for name in options["model"] or [None]]
    evaluation = Evaluation(
        {type(model).__name__: model for model in models},
        positive=options["positive"],
        losses=losses_from_config(),
        delay=options["delay"],
        reveal=options["reveal"],
        uncertain=options["uncertain"],
        mistakes=_MISTAKES if report else 0,
    )
    order: Order = "shuffled" if options["shuffle"] else "mixed"
    sources = [open_source([file], options, labeled=True, doing="Scoring", order=order)]
    _feed(evaluation, sources[0], testing=False)
    if test:
        sources.append(open_source([test], options, labeled=True, doing="Testing"))
        sources[1].match_columns(models[0].field_names)
        _feed(evaluation, sources[1], testing=True)

    was_sorted, refused = sources[0].was_sorted, sum(source.refused for source in sources)
    facts = {"shuffled": was_sorted or options["shuffle"], "refused": refused}
    why = ", because it was sorted by class" if was_sorted else ""
    notes = [f"Shuffled {_name(file)}{why}."] if facts["shuffled"] else []
    notes += [f"Bad records left out: {refused:,}."] if refused else []
    if options["as_json"]:
        show(facts | evaluation.summary(), as_json=True)
    else:
        _print(evaluation, notes)
    if report:
        title = ", tested on ".join(_name(path) for path in (file, test) if path)
        evaluation.write_report(report, title, notes)
        log.info("Wrote %s.", report)
    for source in sources:
        source.finish()


def _name(path: str) -> str:
    return "standard input" if path == "-" else Path(path).resolve().name


def _check_report(report: Path) -> None:
    """Before the work, which may take long. The suffix keeps a slip from overwriting data."""
    if report.suffix.lower() not in (".html", ".htm"):
        raise SettingsError(f"--report would write a page to {report}; name a new .html file")
    if not os.access(report.parent, os.W_OK):
        raise SettingsError(f"cannot write in {report.parent}; give --report a folder that exists")


def _feed(evaluation: "Evaluation", source: "FileSource", testing: bool) -> None:
    from ..pipeline.parts import in_parts, messages_of

    def score(at: slice) -> None:
        records = batch.records[at]
        labels = evaluation.respell([None if r.retract else r.label for r in records])
        ids = [r.id if r.id is None or type(r.id) is str else as_string(r.id) for r in records]
        if testing:
            evaluation.test(messages_of(records), labels, ids)
        else:
            weights = [1.0 if r.weight is None else r.weight for r in records]
            evaluation.add(messages_of(records), labels, weights, ids)

    model = next(iter(evaluation.entrants.values())).pupil.model
    for batch in source:
        parts = in_parts(model, len(batch.records), score)
        source.refuse(batch, [(at.start, str(error)) for at, error in parts if error])
    if not source.accepted:
        source.finish()
        raise InputError(f"there were no records to {'test on' if testing else 'evaluate'}")


def _print(evaluation: "Evaluation", notes: Sequence[str]) -> None:
    from streamnb.evaluation import wording

    summaries = evaluation.summaries()
    first = next(iter(summaries.values()))
    for note in [*wording.notes(evaluation, first), *notes]:
        click.echo(printable(note))
    show_table(wording.comparison(summaries))
    for name, summary in summaries.items():
        heading, *rows = wording.classes(summary, _CLASSES_SHOWN)
        show_table([[name, *heading[1:]] if len(summaries) > 1 else heading, *rows])
    if (more := len(first["classes"]) - _CLASSES_SHOWN) > 0:
        click.echo(f"... and {more:,} more, which --json lists.")
