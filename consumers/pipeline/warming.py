"""Compiles or loads a model's kernels, so that no request has to wait for that."""

from streamnb.models.base import Model

from ..records import Example
from .predicting import Extras, Part, predict
from .teaching import teach


def warm_up(model: Model) -> None:
    """Rehearses on an empty copy, with text and with features, as a model may refuse either."""
    copy = model.clone()
    names = model.settings["labels"] or list(model.settings["priors"] or "ab")
    examples = [Example(n, "Text, 文字", None, names[n % len(names)]) for n in range(12)]
    examples += [Example(n, None, {"x": n}, names[n % len(names)]) for n in range(12)]
    relabeled = [Example(0, each.text, each.features, names[-1]) for each in examples[::12]]
    for batch in (examples[:12], examples[12:], relabeled):
        teach(copy, batch, watch=True)
        part = Part(range(len(batch)), batch, [""] * len(batch))
        list(predict(copy, [part], "", [], Extras(explain=1)))
