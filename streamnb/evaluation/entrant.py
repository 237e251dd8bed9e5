"""One of the models in an evaluation."""

from collections.abc import Sequence

from streamnb.evaluation.metrics import Metrics
from streamnb.evaluation.mistakes import Mistakes
from streamnb.evaluation.ranking import Array
from streamnb.evaluation.revealing import Examples, Pupil, Revealing
from streamnb.models.base import Model


class Entrant:
    """A model and its record."""

    def __init__(self, model: Model, revealing: Revealing, metrics: Metrics, mistakes: int) -> None:
        self.pupil = Pupil(model, revealing)
        self.metrics = metrics
        self.curve = metrics.curve  # It stays that of the stream, if a test follows.
        self.hits_on_repeats = 0
        twin = Pupil(model.clone(include_attributes=True), revealing) if mistakes else None
        self.mistakes = twin and Mistakes(mistakes, twin)

    def begin_test(self, metrics: Metrics) -> None:
        self.pupil.catch_up()
        self.metrics, self.hits_on_repeats = metrics, 0
        if self.mistakes:
            self.mistakes.twin = self.pupil
            self.mistakes.restart()

    def score(
        self, examples: Examples, ids: Sequence[str | None], repeated: Array, learning: bool
    ) -> None:
        if learning:
            classes, probabilities = self.pupil.study(examples)
        else:
            classes, probabilities, _ = self.pupil.model.score_many(examples.messages)
        judged = self.metrics.add(classes, probabilities, examples.labels)
        self.hits_on_repeats += int((judged.truth == judged.verdict)[repeated].sum())
        if self.mistakes:
            self.mistakes.add(examples, ids, judged, self.metrics.labels, learning)
