from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from streamnb.errors import InputError

from ..decoder import Decoder
from ..records import Record
from .options import config_option, json_option, losses_from_config, option, state_option
from .output import printable, show

if TYPE_CHECKING:
    from streamnb.explanation import Explanation

_STATUS_NOTES = {
    "not_ready": "The model is not ready: it needs five labels each of two classes.",
    "no_evidence": "The model has learned none of this message's features.",
}


@click.command()
@click.argument("text", required=False)
@state_option
@click.option("--features", metavar="JSON", help='Such as {"country": "NZ", "links": 3}.')
@click.option("--label", help="Weigh this label, and not the likeliest.")
@option("--top", type=click.IntRange(0), default=10, show_default=True, help="How much to list.")
@json_option
@config_option
def explain(
    text: str | None, state: Path, features: str | None, label: str | None, top: int, as_json: bool
) -> None:
    """Show the words of TEXT, and the features, that moved its verdict."""
    if text is None and features is None:
        raise click.UsageError("Give TEXT, --features or both.")
    record = Record(text=text, features=None if features is None else _parsed(features))
    losses = losses_from_config()
    from streamnb.storage.folder import read_checkpoint

    from ..pipeline.parts import messages_of

    saved = read_checkpoint(state)
    model, (message,) = saved.model, messages_of([record])
    why = model.explain_one(message, label, top)
    classes, probabilities, known = model.score_many([message])
    status = "not_ready" if not model.ready else "ok" if known[0] else "no_evidence"
    result: dict[str, Any] = {"status": status, **why, "model": saved.name}
    if losses:
        chances = dict(zip(classes, probabilities[0].tolist(), strict=True))
        result["action"] = losses.decide(chances) if status == "ok" else None
        result["risks"] = losses.risks(chances)
    if as_json:
        show(result, as_json)
        return
    lines = [_STATUS_NOTES[status]] if status != "ok" else []
    if why["against"] is not None:
        lines += _sum(why)
    if result.get("action"):
        risks = ", ".join(f"{action} {risk:.4g}" for action, risk in result["risks"].items())
        lines += ["", f"Action: {result['action']}. Expected losses: {risks}."]
    click.echo("\n".join(map(printable, lines)))


def _parsed(features: str) -> Any:
    payload = b'{"features": %b}' % features.encode(errors="surrogateescape")
    _, records, rejected = Decoder(labeled=False).decode([payload])
    if rejected:
        raise InputError(f"--features must be a flat JSON object: {rejected[0][1]}")
    return records[0].features


def _sum(why: "Explanation") -> list[str]:
    terms = [(each["contribution"], each["feature"]) for each in why["evidence"]]
    terms += [(why["rest"], "(all other evidence)")] if why["rest"] else []
    terms.append((why["prior"], "(prior)"))
    return [
        f"{why['label']}, with probability {why['probability']:.4f}",
        "",
        *(f"{value:+10.3f}  {name}" for value, name in terms),
        "-" * 10,
        f"{why['score']:+10.3f}  log odds of {why['label']} against {why['against']}",
    ]
