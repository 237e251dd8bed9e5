"""Draws docs/speed.svg from the first table of docs/benchmarks.md: python -m benchmarks.plot."""

import math
import re
from html import escape
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"

_LEFT, _OCTAVE, _ROW, _TOP = 330, 70, 20, 34
_LEAST, _MOST = 0.25, 16


def _x(ratio: float) -> float:
    return round(_LEFT + _OCTAVE * math.log2(min(max(ratio, _LEAST), _MOST) / _LEAST), 1)


def _text(x: float, y: float, words: str, anchor: str) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'


def draw(rows: list[tuple[str, float]]) -> str:
    """Bars from 1x on a logarithmic scale, so that a loss is as visible as a win."""
    bottom = _TOP + _ROW * len(rows)
    parts = []
    for ratio in (0.25, 0.5, 1, 2, 4, 8, 16):
        colour = "#333" if ratio == 1 else "#ddd"
        parts.append(f'<path d="M{_x(ratio)} {_TOP - 6}V{bottom}" stroke="{colour}"/>')
        parts.append(_text(_x(ratio), _TOP - 12, f"{ratio}x", "middle"))
    for number, (name, ratio) in enumerate(rows):
        y = _TOP + _ROW * number + _ROW // 2
        colour = "#2166ac" if ratio >= 2 else "#92c5de" if ratio >= 1 else "#d6604d"
        parts.append(f'<path d="M{_x(1)} {y}H{_x(ratio)}" stroke="{colour}" stroke-width="13"/>')
        parts.append(_text(_LEFT - 16, y + 4, name, "end"))
        parts.append(_text(_x(max(ratio, 1)) + 5, y + 4, f"{ratio:g}x", "start"))
    size = f'width="{_x(_MOST) + 50}" height="{bottom + 10}"'
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    )
    return "\n".join([opening, f'<rect {size} fill="#fff"/>', *parts, "</svg>\n"])


if __name__ == "__main__":
    table = re.search(r"(^\|.*\n)+", (DOCS / "benchmarks.md").read_text(), re.MULTILINE)[0]
    cells = [[cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()[2:]]
    found = [(f"{work}, {data}", float(ratio[:-1])) for work, data, *_, ratio, _ in cells]
    (DOCS / "speed.svg").write_text(draw(found))
