"""Sentences as rows of the network's table of words.

A text is cut into units: words, signs, and the characters of scripts without spaces. Units are
hashed and looked up all at once, since a loop over them would take longer than the network does.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from truecron.verdict.wording import uncoloured

Rows = NDArray[np.int64]
Keys = NDArray[np.uint64]

# The row of the line break, which begins each sentence.
BREAK = 0
STEM = 5  # In letters.

_JOINS, _STANDS_ALONE = 1, 2
_KINDS = np.zeros(0x20000, np.uint8)
_KINDS[0x2010:0xD7A4] = _KINDS[0x1F000:0x1FB00] = _STANDS_ALONE
_KINDS[[*map(ord, '\n\v`",:;?!|#{[-，：；？！«»')]] = _STANDS_ALONE
_KINDS[[*map(ord, "’。、\u2028\u2029\u202f\u3000")]] = 0
_KINDS[ord("0") : ord("9") + 1] = _KINDS[ord("a") : ord("z") + 1] = _KINDS[0xDF:0x530] = _JOINS
_VALUES = np.arange(len(_KINDS), dtype=np.uint64) * (_KINDS > 0)

# A unit's hash is a polynomial in this. It has an inverse, so one running sum serves all units.
_BASE = 0x9E3779B97F4A7C15
_LONGEST = 1 << 16  # In characters: more than the sentences of any group of replies add up to.
_POWERS = np.full(_LONGEST, _BASE, np.uint64).cumprod()
_INVERSES = np.full(_LONGEST, pow(_BASE, -1, 1 << 64), np.uint64).cumprod() * np.uint64(_BASE)
_PAIRING = np.uint64(0xC2B2AE3D27D4EB4F)
_SLOT_BITS = 20
_SLOT_SHIFT = np.uint64(64 - _SLOT_BITS)
_NO_ROW = np.uint64(1 << 17)
_KEY_BITS = ~(_NO_ROW - np.uint64(1))


class Lexicon:
    def __init__(self, entries: Keys) -> None:
        """The commonest come first, and keep a slot that two of them want."""
        self._slots = np.zeros(1 << _SLOT_BITS, np.uint64)
        self._slots[entries[::-1] >> _SLOT_SHIFT] = entries[::-1]

    def rows(self, sentences: Sequence[str]) -> Rows:
        """Two breaks more at each end give every word and every sentence its neighbours."""
        keys = keys_of("\n".join(["\n\n", *sentences, "\n"]))
        found = self._slots.take((keys >> _SLOT_SHIFT).view(np.int64)) ^ (keys & _KEY_BITS)
        is_known = found < _NO_ROW
        is_pair = is_known[0]
        rows: Keys = found[2]  # A stem, unless the whole word is known, or its pair.
        np.putmask(rows, is_known[1], found[1])
        np.putmask(rows[1:], is_pair[:-1], _NO_ROW)  # It was read as the end of a pair.
        np.putmask(rows, is_pair, found[0])
        return rows.compress(rows < _NO_ROW).view(np.int64)


def entry(key: np.uint64, row: int) -> np.uint64:
    return key & _KEY_BITS | np.uint64(row)


def keys_of(text: str) -> Keys:
    """Three hashes for each unit: with the next unit, alone, and of its stem."""
    encoded = f" {uncoloured(text).lower()} ".encode("utf-32-le", "ignore")
    codes = np.frombuffer(encoded, "<u4").astype(np.int64)
    kinds = _KINDS.take(codes, mode="clip")
    sums = (_VALUES.take(codes, mode="clip") * _POWERS[: len(codes)]).cumsum()
    kinds[-1] = _STANDS_ALONE  # To end the last unit.
    edges = (kinds[1:] > kinds[:-1] & _JOINS).nonzero()[0]
    starts, ends = edges[:-1], edges[1:]
    before, to_start = sums.take(starts), _INVERSES.take(starts)
    unit = (sums.take(ends) - before) * to_start
    stem = (sums.take(np.minimum(ends, starts + STEM)) - before) * to_start
    pair = unit * _PAIRING
    pair[:-1] += unit[1:]
    return np.concatenate([pair, unit, stem]).reshape(3, -1)
