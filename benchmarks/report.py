"""Markdown tables, and the figures in them."""

import sys
from collections.abc import Sequence
from typing import NamedTuple


class Speed(NamedTuple):
    """Messages a second, by the clock and by the CPU time of all threads."""

    wall: float
    cpu: float


def middle(speeds: Sequence[Speed | None]) -> Speed | None:
    """The median of the turns that were long enough to measure."""
    measured = sorted(filter(None, speeds))
    return measured[len(measured) // 2] if measured else None


def speed_columns(work: str) -> list[str]:
    return [f"{work} / s", "/ CPU s", "Ratio (CPU)"]


def speed_cells(speed: Speed | None, ours: Speed | None) -> list[str]:
    """The ratio is streamnb's rate over this one, so above 1 streamnb is the faster."""
    if speed is None:
        return ["too brief to measure", "", ""]
    ratio = f"{ours.wall / speed.wall:.2f}x ({ours.cpu / speed.cpu:.2f}x)" if ours else ""
    return [f"{speed.wall:,.0f}", f"{speed.cpu:,.0f}", "" if speed is ours else ratio]


def table(title: str, method: str, columns: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(3, *map(len, column)) for column in zip(columns, *rows, strict=True)]
    lines = [columns, ["-" * width for width in widths], *rows]
    body = "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
    return f"## {title}\n\n{method}\n\n{body}"


def progress(step: str) -> None:
    print(f"{step}...", file=sys.stderr)
