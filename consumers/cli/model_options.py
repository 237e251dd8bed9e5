"""The options that start a model, and their check against one that exists."""

from typing import TYPE_CHECKING, Any

import streamnb
from streamnb.errors import SettingsError

from .options import option, together

if TYPE_CHECKING:
    from streamnb.models.base import Model

_SETTINGS = ("memory", "labels", "categorical")

model_options = together(
    option("--model", metavar="NAME", help=f"One of {', '.join(streamnb.MODELS)} (the default)."),
    option("--memory", metavar="SIZE", help="A ceiling on the model's size.  [default: 256MB]"),
    option("--labels", multiple=True, metavar="A,B", help="The only labels to accept."),
    option(
        "--categorical", multiple=True, metavar="NAME", help="A feature whose numbers are codes."
    ),
)


def _model_name(given: str) -> str:
    for name in streamnb.MODELS:
        if given.lower().replace("-", "").replace("_", "") in (
            name.lower(),
            name.lower().removesuffix("nb"),
        ):
            return name
    raise SettingsError(f"there is no model {given!r}; choose from {', '.join(streamnb.MODELS)}")


def open_model(options: dict[str, Any], existing: "Model | None" = None) -> "Model":
    """A new model with the given options, or `existing` if none of them conflicts with it."""
    given = {name: options[name] for name in _SETTINGS if options[name] not in (None, ())}
    if "labels" in given:
        given["labels"] = [name.strip() for names in given["labels"] for name in names.split(",")]
    saved = existing.settings if existing else {"model": "Classifier"}
    name = _model_name(options["model"] or saved["model"])
    kind = getattr(streamnb, name)
    if unknown := given.keys() - kind().settings.keys():
        raise SettingsError(f"--{min(unknown).replace('_', '-')} does not apply to {name}")
    model: Model = kind(**given)
    if existing is None:
        return model
    for setting in ("model", *given):
        if model.settings[setting] != saved[setting]:
            raise SettingsError(
                f"--{setting.replace('_', '-')} conflicts with the saved model, which has "
                f"{saved[setting]!r:.200}; leave the option out, or use a new --state folder"
            )
    return existing
