"""The options that start a model, and their check against one that exists."""

import functools
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import streamnb
from streamnb.errors import SettingsError

from .options import Spaced, option, pairs, together

if TYPE_CHECKING:
    from streamnb.models.base import Model

_MAX_WORD_LIST_BYTES = 8 << 20
_WORD_LIST = click.Path(exists=True, dir_okay=False, path_type=Path)
_listed = functools.partial(option, type=Spaced(), multiple=True)

MODEL_HELP = (
    "classifier (the default) reads text, categories and numbers. The textbook models are "
    "multinomial, bernoulli, complement and hybrid for text, categorical and aode for "
    "categories, and gaussian for numbers."
)

setting_options = together(
    option("--memory", metavar="SIZE", help="A ceiling on the model's size.  [default: 256MB]"),
    option("--half-life", type=int, metavar="LABELS", help="Forget by half over so many labels."),
    _listed("--labels", metavar="A,B", help="The only labels to accept."),
    _listed("--priors", metavar="A=0.9,B=0.1", help="Fix every class's share."),
    option("--categorical", multiple=True, metavar="NAME", help="A feature of numeric codes."),
    option("--text-feature", multiple=True, metavar="NAME", help="A feature that is free text."),
    option("--alpha", type=float, help="Smoothing, for textbook models that count.  [default: 1]"),
    option("--ngrams", metavar="1-2", help="Sizes of word n-grams, or 0.  [textbook text models]"),
    option("--char-ngrams", metavar="3-5", help="Sizes of character n-grams.  [likewise]"),
    option("--stop-words", type=_WORD_LIST, help="Words to leave out, one a line.  [likewise]"),
    option("--vocabulary", type=_WORD_LIST, help="The only terms to read, one a line.  [likewise]"),
    option("--var-smoothing", type=float, help="Variance to add, as a share.  [gaussian: 1e-9]"),
    option("--ddof", type=float, help="1 gives the sample variance.  [gaussian: 0]"),
)
model_options = together(option("--model", metavar="NAME", help=MODEL_HELP), setting_options)


def _with_commas(values: tuple[str, ...]) -> list[str]:
    return [item.strip() for value in values for item in value.split(",")]


def _priors(values: tuple[str, ...]) -> dict[str, float]:
    shares = pairs(_with_commas(values), "--priors")
    try:
        return {label: float(share) for label, share in shares.items()}
    except ValueError:
        raise SettingsError("--priors needs numbers, as in ham=0.9,spam=0.1") from None


def _sizes(text: str) -> int | list[int] | None:
    """One size is the largest."""
    if not (match := re.fullmatch(r"(\d{1,3})(?:[-,] ?(\d{1,3}))?", text)):
        raise SettingsError(f"{text!r} gives no sizes of n-grams; write them as in 1-2")
    return [int(match[1]), int(match[2])] if match[2] else int(match[1]) or None


def _word_list(path: Path) -> list[str]:
    with path.open("rb") as file:
        data = file.read(_MAX_WORD_LIST_BYTES + 1)
    if len(data) > _MAX_WORD_LIST_BYTES:
        raise SettingsError(f"{path} is over {_MAX_WORD_LIST_BYTES >> 20} MiB; list fewer terms")
    try:
        return list(filter(None, map(str.strip, data.decode("utf-8-sig").splitlines())))
    except UnicodeError:
        raise SettingsError(f"{path} is not UTF-8 text; write it with one term a line") from None


# Each option's setting, and how its value becomes that setting's.
_SETTINGS: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "memory": ("memory", str),
    "half_life": ("half_life", int),
    "labels": ("labels", _with_commas),
    "priors": ("priors", _priors),
    "categorical": ("categorical", list),
    "text_feature": ("text", lambda names: ["text", *names]),
    "alpha": ("alpha", float),
    "ngrams": ("ngrams", _sizes),
    "char_ngrams": ("char_ngrams", _sizes),
    "stop_words": ("stop_words", _word_list),
    "vocabulary": ("vocabulary", _word_list),
    "var_smoothing": ("var_smoothing", float),
    "ddof": ("ddof", float),
}


def _model_name(given: str) -> str:
    plain = re.sub("[-_]", "", given.lower())
    for name in streamnb.MODELS:
        if name.lower() in (plain, plain + "nb"):
            return name
    raise SettingsError(f"there is no model {given!r}; choose from {', '.join(streamnb.MODELS)}")


def _conflict(flag: str, saved: Any) -> SettingsError:
    return SettingsError(
        f"{flag} conflicts with the saved model, which has {saved!r:.200}; "
        "leave the option out, or use a new --state folder"
    )


def open_model(options: dict[str, Any], existing: "Model | None" = None) -> "Model":
    """A new model with the given options, or `existing` if none of them conflicts with it."""
    name = _model_name(options["model"] or (type(existing).__name__ if existing else "Classifier"))
    kind = getattr(streamnb, name)
    settings = (existing or kind()).settings
    if name != settings["model"]:
        raise _conflict("--model", settings["model"])
    given, flags = {}, {}
    for key, (setting, convert) in _SETTINGS.items():
        if options[key] not in (None, ()):
            flags[setting] = "--" + key.replace("_", "-")
            if setting not in settings:
                raise SettingsError(f"{flags[setting]} does not apply to {name}; see --model")
            given[setting] = convert(options[key])
    del settings["model"]
    model: Model = kind.from_settings(settings | given)
    if existing is None:
        return model
    for setting, flag in flags.items():
        if model.settings[setting] != settings[setting]:
            raise _conflict(flag, settings[setting])
    return existing
