"""A batch of messages as one MessagePack buffer, and how kernels walk it.

One C call packs any mix of texts, token lists and dicts, so no Python code runs per message.
"""

import itertools
import math
import numbers
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np

from streamnb.errors import InputError
from streamnb.jit import Array, brief_kernel, float_of, inline, routine, signed

MAX_MESSAGE_BYTES = 4 << 20
MAX_NUMBER = 1e100  # Sums of weighted squares must stay finite.

STRING, INTEGER, FLOAT, BOOLEAN, MISSING, LIST, MAP, OTHER = range(8)

# What a model can read, beside dicts of numbers from zero up.
NEGATIVES, CATEGORIES, TEXT, TOKEN_FIELDS = 1, 2, 4, 8

_BAD_MESSAGE, _BAD_NAME, _BAD_VALUE, _BAD_NUMBER = range(1, 5)
_NEGATIVE, _NOT_NUMBER, _NOT_DICT, _TOO_LARGE = range(5, 9)
_PROBLEM_CODES = 16
_PROBLEMS = {
    _BAD_MESSAGE: "a message must be a string or a dict",
    _NOT_DICT: "this model reads features and not text; give it features, or use a text model",
    _BAD_NAME: "a feature name must be a string, an integer or a tuple of strings",
    _BAD_VALUE: "feature {} must be a number, a string, a boolean or missing",
    _BAD_NUMBER: f"feature {{}} must be a finite number of at most {MAX_NUMBER:g}",
    _NEGATIVE: "feature {} is negative, and this model reads numbers as counts",
    _NOT_NUMBER: "feature {} is text, and this model reads only numbers",
    _TOO_LARGE: f"a message may hold at most {MAX_MESSAGE_BYTES >> 20} MiB",
}


class Packed(NamedTuple):
    data: bytes
    starts: Array  # Where each message starts, and then where the last one ends.


def _plain(value: Any) -> Any:
    """The built-in equal of a value that MessagePack does not know."""
    if isinstance(value, np.generic | np.ndarray) and value.dtype.kind not in "cg":
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, numbers.Real):
        return float(value)
    if type(value).__name__ in ("NAType", "NaTType"):  # pandas' missing values
        return None
    return b""  # The check refuses bytes, and can name the field.


_encode = msgspec.msgpack.Encoder(enc_hook=_plain, decimal_format="number").encode


def encoded(value: Any) -> bytes:
    try:
        return _encode(value)
    except UnicodeEncodeError:
        raise InputError("the text holds a lone surrogate, so it is not valid Unicode") from None
    except (TypeError, OverflowError, RecursionError) as error:
        raise InputError(f"cannot read the message: {error}") from None


def _refusal(problem: int, message: Any, where: str = "") -> InputError:
    field, problem = divmod(problem, _PROBLEM_CODES)
    name = f"{list(message)[field]!r:.80}" if isinstance(message, Mapping) and message else ""
    return InputError(where + _PROBLEMS[problem].format(name))


def pack(messages: Sequence[Any], allowed: int = TEXT) -> Packed:
    """Pack messages, and check that they hold only what is `allowed`."""
    data = encoded(messages)
    starts = np.empty(len(messages) + 1, np.int64)
    problem, number = _check_all(data, starts, allowed)
    if problem:
        where = f"message {number}: " if len(messages) > 1 else ""
        raise _refusal(problem, messages[number], where)
    return Packed(data, starts)


def pack_one(message: Any, allowed: int) -> bytes:
    data = encoded(message)
    is_plain = type(message) is str and allowed & TEXT and len(data) <= MAX_MESSAGE_BYTES
    if not is_plain and (problem := _check_one(data, allowed)):
        raise _refusal(problem, message)
    return data


def alone(message: bytes) -> Packed:
    return Packed(message, np.array((0, len(message))))


def join(messages: Sequence[bytes]) -> Packed:
    """A batch of what `pack_one` returned."""
    starts = np.array([0, *itertools.accumulate(map(len, messages))])
    return Packed(b"".join(messages), starts)


@inline
def _big_endian(data: bytes, position: int, size: int) -> int:
    value = 0
    for offset in range(size):
        value = (value << 8) | data[position + offset]
    return value


@inline
def read(data: bytes, position: int) -> tuple[int, int, float, int]:
    """The item at `position`: its type, its length or whole value, its number, and its end.

    The end of a string is past its bytes. The end of a list or map is its first member.
    """
    tag = signed(data[position])
    position += 1
    if 0xA0 <= tag < 0xC0:
        return STRING, tag - 0xA0, 0.0, position + tag - 0xA0
    if tag < 0x80 or tag >= 0xE0:
        whole = tag if tag < 0x80 else tag - 0x100
        return INTEGER, whole, float(whole), position
    if tag == 0xCB:
        number = float_of(_big_endian(data, position, 8))
        return MISSING if math.isnan(number) else FLOAT, 0, number, position + 8
    if tag < 0xA0:
        return MAP if tag < 0x90 else LIST, tag & 15, 0.0, position
    if 0xD9 <= tag <= 0xDB:
        size = 1 << (tag - 0xD9)
        length = _big_endian(data, position, size)
        return STRING, length, 0.0, position + size + length
    if 0xCC <= tag <= 0xD3:
        size = 1 << (tag & 3)
        whole = _big_endian(data, position, size)
        if tag >= 0xD0:
            whole = (whole << (64 - 8 * size)) >> (64 - 8 * size)
        elif whole < 0:
            return INTEGER, whole, whole + 2.0**64, position + size
        return INTEGER, whole, float(whole), position + size
    if 0xDC <= tag <= 0xDF:
        size = 2 << (tag & 1)
        return MAP if tag >= 0xDE else LIST, _big_endian(data, position, size), 0.0, position + size
    if tag == 0xC2 or tag == 0xC3:
        return BOOLEAN, tag & 1, float(tag & 1), position
    return MISSING if tag == 0xC0 else OTHER, 0, 0.0, position


@routine
def _skip_strings(data: bytes, position: int, count: int) -> int:
    """The end of `count` strings, or -1 if another type is among them."""
    for _ in range(count):
        kind, _, _, position = read(data, position)
        if kind != STRING:
            return -1
    return position


@inline
def _check_field(data: bytes, position: int, allowed: int) -> tuple[int, int]:
    kind, length, _, position = read(data, position)
    if kind == LIST:
        position = _skip_strings(data, position, length)
    if position < 0 or kind in (FLOAT, MISSING, MAP, OTHER):
        return _BAD_NAME, position
    kind, length, number, position = read(data, position)
    if kind == LIST and allowed & TOKEN_FIELDS:
        position = _skip_strings(data, position, length)
        return _BAD_VALUE if position < 0 else 0, position
    if kind >= LIST:
        return _BAD_VALUE, position
    if abs(number) > MAX_NUMBER:
        return _BAD_NUMBER, position
    if number < 0 and not allowed & NEGATIVES:
        return _NEGATIVE, position
    return _NOT_NUMBER if kind == STRING and not allowed & CATEGORIES else 0, position


@routine
def _check(data: bytes, start: int, allowed: int) -> tuple[int, int]:
    """A message's first problem or 0, with its field in the upper bits, and the message's end."""
    kind, length, _, position = read(data, start)
    if kind == MAP:
        for field in range(length):
            problem, position = _check_field(data, position, allowed)
            if problem:
                return problem + field * _PROBLEM_CODES, position
    elif kind == LIST:
        position = _skip_strings(data, position, length)
    if position < 0 or kind in (INTEGER, FLOAT, BOOLEAN, OTHER):
        return _BAD_MESSAGE, position
    if kind in (STRING, LIST) and not allowed & TEXT:
        return _NOT_DICT, position
    return _TOO_LARGE if position - start > MAX_MESSAGE_BYTES else 0, position


@brief_kernel
def _check_one(data: bytes, allowed: int) -> int:
    return _check(data, signed(0), allowed)[0]


@brief_kernel
def _check_all(data: bytes, starts: Array, allowed: int) -> tuple[int, int]:
    """Fill `starts`. Returns the first problem and the number of its message."""
    starts[0] = read(data, signed(0))[3]
    for number in range(len(starts) - 1):
        problem, starts[number + 1] = _check(data, starts[number], allowed)
        if problem:
            return problem, number
    return 0, 0
