"""As much of Universal Binary JSON as XGBoost writes, which it does far faster than text."""

from __future__ import annotations

from struct import Struct
from typing import Any

import numpy as np

_TYPES = {"i": "i1", "U": "u1", "I": ">i2", "l": ">i4", "L": ">i8", "d": ">f4", "D": ">f8"}
_NUMBERS = {ord(marker): np.dtype(name) for marker, name in _TYPES.items()}
_LENGTH = Struct(">xq")  # it marks every length as a 64-bit number
_CONSTANTS = {ord("T"): True, ord("F"): False, ord("Z"): None}
_TEXT, _OBJECT, _OBJECT_END, _LIST, _TYPE, _COUNT = b"S{}[$#"


def decode(saved: bytes, start: int = 0) -> tuple[Any, int]:
    r"""The value that starts here, and where it stops. A list of one type of number is an array.

    >>> decode(b"[$i#L" + (2).to_bytes(8) + b"\x05\xff")
    (array([ 5, -1], dtype=int8), 15)
    """
    marker, place = saved[start], start + 1
    if marker == _LIST and saved[place] == _TYPE:
        dtype, [count] = _NUMBERS[saved[place + 1]], _LENGTH.unpack_from(saved, place + 3)
        place += 3 + _LENGTH.size
        return np.frombuffer(saved, dtype, count, place), place + count * dtype.itemsize
    if marker == _TEXT:
        return _text(saved, place)
    if marker == _OBJECT:
        fields = {}
        while saved[place] != _OBJECT_END:
            name, place = _text(saved, place)
            fields[name], place = decode(saved, place)
        return fields, place + 1
    if marker == _LIST and saved[place] == _COUNT:
        [count], place = _LENGTH.unpack_from(saved, place + 1), place + 1 + _LENGTH.size
        items = []
        for _ in range(count):
            item, place = decode(saved, place)
            items.append(item)
        return items, place
    if marker in _CONSTANTS:
        return _CONSTANTS[marker], place
    dtype = _NUMBERS[marker]
    return np.frombuffer(saved, dtype, 1, place).item(), place + dtype.itemsize


def _text(saved: bytes, start: int) -> tuple[str, int]:
    [length], start = _LENGTH.unpack_from(saved, start), start + _LENGTH.size
    return saved[start : start + length].decode("utf-8", "replace"), start + length
