"""What a cell of a table means: a number, a category or nothing."""

import re
import unicodedata
from collections.abc import Iterable

from streamnb.errors import SettingsError

from ...records import Scalar

NO_VALUE = {"", "NaN", "nan", "NULL", r"\N", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?"}
_MISSING = NO_VALUE | {"?", "NA", "N/A", "n/a", "null"}  # These could be the names of classes.
_BOOLEANS = {"true": True, "false": False}
# More digits than a float holds, or a leading zero, make a code.
_WHOLE = r"(?:0|[1-9]\d{0,14}|[1-9]\d{0,2}(?:[%s '\xa0\u202f]\d{3}){1,4})"
_NUMBER = rf"[+-]?(?:{_WHOLE}(?:[%s]\d{{1,40}})?|[%s]\d{{1,40}})(?:[eE][+-]?\d{{1,2}})?"
_NUMBERS = {
    mark: re.compile(_NUMBER % (other, mark, mark), re.ASCII) for mark, other in (".,", ",.")
}
_PLAIN = str.maketrans("０１２３４５６７８９．，＋－−", "0123456789.,+--")


def _marks(cell: str) -> list[str]:
    """The decimal marks with which the cell is a number."""
    cell = cell if cell.isascii() else cell.translate(_PLAIN)
    return [mark for mark, pattern in _NUMBERS.items() if pattern.fullmatch(cell)]


def is_number(cell: str) -> bool:
    return bool(_marks(cell.strip()))


def looks_like_number(cell: str) -> bool:
    """Whether a person would read a number in the cell, as in $5 or (3.5)."""
    return is_number(unicodedata.normalize("NFKC", cell).strip("$€£¥%()- "))


def stray_category(column: Iterable[str]) -> str | None:
    """A cell that is a category, though it or most of its column looks like numbers."""
    values = [value for cell in column if (value := value_of(cell, ".")) is not None]
    words = [value for value in values if isinstance(value, str)]
    strays = words if 2 * len(words) < len(values) else filter(looks_like_number, words)
    return next((f"{cell:.40}" for cell in strays), None)


def value_of(cell: str, decimal: str) -> Scalar:
    """`decimal` settles only what could be read both ways, such as 1,234."""
    cell = cell.strip()
    if cell in _MISSING:
        return None
    if not (marks := _marks(cell)):
        return _BOOLEANS.get(cell.lower(), cell)
    mark = decimal if decimal in marks else marks[0]
    number = re.sub(rf"[^\d{mark}eE+-]", "", cell.translate(_PLAIN)).replace(mark, ".")
    return int(number) if number.lstrip("+-").isdecimal() else float(number)


def decimal_mark(cells: Iterable[str], file: str, delimiter: str) -> str:
    """The mark that the cells show, if any of them can be read in only one way."""
    marked = {cell: _marks(cell) for cell in map(str.strip, cells) if "," in cell or "." in cell}
    certain = [marks[0] for marks in marked.values() if len(marks) == 1]
    if certain:
        return max(".,", key=certain.count)
    doubtful = [
        cell for cell, marks in marked.items() if marks and ("," in cell or delimiter == ";")
    ]
    if doubtful and delimiter != ",":
        raise SettingsError(
            f"{doubtful[0]} in {file} can be read in two ways; give --decimal . or --decimal ,"
        )
    return "."
