"""The report's charts, as plain numbers from 0 to 1 that its template draws."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from streamnb.evaluation.curve import LearningCurve
from streamnb.evaluation.metrics import Metrics
from streamnb.evaluation.ranking import Roc

Ticks = list[tuple[float, str]]

_FEWEST_IN_BIN = 10  # Fewer show only noise.
_LOG_ODDS = math.log(9999)  # The threshold axis ends at 0.0001 and 0.9999.


class Line(NamedTuple):
    name: str
    colour: int
    points: Sequence[tuple[float, float]]
    faint: bool = False
    dots: Sequence[tuple[float, str]] = ()  # The radius and the note of each point.


class Chart(NamedTuple):
    x_name: str
    x_ticks: Ticks
    y_name: str
    y_ticks: Ticks
    lines: list[Line]


def _steps(top: float) -> list[float]:
    """Round numbers from 0 that reach `top` in at most five steps."""
    unit = 10 ** math.floor(math.log10(top / 5))
    step = next(unit * size for size in (1, 2, 5, 10) if unit * size * 5 >= top)
    return [step * number for number in range(math.ceil(top / step - 1e-9) + 1)]


def _percent_ticks(top: float = 1.0) -> Ticks:
    return [(step / top, f"{100 * step:g}%") for step in _steps(top)]


def learning(curves: Mapping[str, LearningCurve]) -> Chart:
    totals = {name: curve.points() for name, curve in curves.items()}
    ends = next(iter(totals.values()))[0]
    alone = len(curves) == 1
    series = [
        (f"{name}, so far" if alone else name, colour, errors / ends, False)
        for colour, (name, (_, errors)) in enumerate(totals.items())
    ]
    # A short last stretch is too noisy to show by itself.
    sizes = np.diff(ends, prepend=0)
    for colour, (_, errors) in enumerate(totals.values()):
        recent = (np.diff(errors, prepend=0) / sizes)[sizes * 2 >= sizes[0]]
        series.append((f"in each stretch of {sizes[0]:,}" if alone else "", colour, recent, True))
    top = _steps(max(0.001, *(float(rates.max()) for _, _, rates, _ in series)))[-1]
    last = int(ends[-1])
    lines = [
        Line(name, colour, list(zip(ends / last, rates / top, strict=False)), faint)
        for name, colour, rates, faint in series
    ]
    ticks = [(step / last, _short(step)) for step in _steps(max(last, 5)) if step <= last]
    return Chart("Examples", ticks, "Error rate", _percent_ticks(top), lines)


def _short(count: float) -> str:
    return f"{count / 1e6:,g}M" if count >= 1e6 else f"{count:,.0f}"


def reliability(metrics: Metrics) -> Chart:
    enough = metrics.calibration[0] >= min(_FEWEST_IN_BIN, math.ceil(metrics.examples / 50))
    counts, confidence, hits = metrics.calibration[:, enough]
    points = list(zip(confidence / counts, hits / counts, strict=True))
    dots = [(2.5 + 7 * (n / counts.max()) ** 0.5, f"{n:,.0f} examples") for n in counts]
    lines = [
        Line("Observed", 0, points, dots=dots),
        Line("Perfectly calibrated", -1, [(0, 0), (1, 1)], faint=True),
    ]
    return Chart("Probability of the verdict", _percent_ticks(), "Right", _percent_ticks(), lines)


def trade_off(roc: Roc, names: Mapping[str, str], lowest: float) -> Chart:
    """The fields of `Cut` in `names`, by threshold, on a scale of log odds from `lowest`."""
    low = _log_odds(lowest)
    places = np.linspace(0, 1, 160)
    cuts = [roc.at_threshold(1 / (1 + math.exp(-low - x * (_LOG_ODDS - low)))) for x in places]
    lines = [
        Line(name, colour, _defined(places, (getattr(cut, field) for cut in cuts)))
        for colour, (field, name) in enumerate(names.items())
    ]
    marks = (0.001, 0.01, 0.1, 0.5, 0.9, 0.99, 0.999, 0.9999)
    ticks = [((_log_odds(p) - low) / (_LOG_ODDS - low), f"{p:g}") for p in marks if p >= lowest]
    return Chart("Threshold", ticks, "", _percent_ticks(), lines)


def _defined(xs: Iterable[float], ys: Iterable[float | None]) -> list[tuple[float, float]]:
    return [(x, y) for x, y in zip(xs, ys, strict=True) if y is not None]


def _log_odds(chance: float) -> float:
    return math.log(chance / (1 - chance))
