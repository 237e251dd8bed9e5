"""The layout of the feature table.

The table is one array of 16-byte cells. A row is a header cell followed by one cell for each
class that the feature has met, so 1,000 classes cost no more than 2 until they occur. New rows
go at the end, and a row that outgrows its room moves there.
"""

from typing import NamedTuple

import numpy as np

from streamnb.jit import Array

_HEADER = {
    "key": ("<u8", 0),  # 0 once the row has moved
    "energy": ("<f4", 8),  # The model's own number for the feature, such as squared gradients.
    "size": ("<u2", 12),
    "room": ("<u2", 14),
}
_CLASS = {"count": ("<f8", 0), "weight": ("<f4", 8), "label": ("<u4", 12)}
CELL = np.dtype(
    {
        "names": [*_HEADER, *_CLASS],
        "formats": [kind for kind, _ in (_HEADER | _CLASS).values()],
        "offsets": [offset for _, offset in (_HEADER | _CLASS).values()],
    }
)

# Cell 0 is an empty row that stands for every unknown feature.
UNKNOWN = 0

# Places in `Rows.state`: cells used, rows, the most rows that the index takes, the most cells, the
# index's salt, the half-life, the labels learned, and how many they were when the epoch began.
USED, ROWS, MOST, LIMIT, SALT, HALF_LIFE, CLOCK, EPOCH = range(8)


class Rows(NamedTuple):
    cells: Array
    slots: Array  # The index.
    state: Array
