"""Weighs each sentence of a reply: does it tell of this run's own shortfall, and of what kind?

`training/network.py` is the same network in a form that can learn, and writes `weights.npz`.
"""

from collections.abc import Mapping, Sequence
from enum import IntEnum
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from truecron.verdict.prose.lexicon import BREAK, Lexicon, Rows

Floats = NDArray[np.float32]

WEIGHTS = files(__package__) / "weights.npz"
PAIR_SLOTS = 1 << 18
_PAIR_STRIDE = 40_503
_FARTHEST = 30  # In sentences. Past this, every place is the same middle.
# The tone of the whole may tip a sentence, and never drown it.
_LOUDEST_TONE = 1.5
# OpenBLAS gives a product of more steps to threads, which cost far more than they save here.
_ONE_THREAD = 1 << 18


class Shortfall(IntEnum):
    NOT_DONE = 0
    IN_PART = 1
    PROMISE = 2
    QUESTION = 3
    CHAT = 4


class Weighed(NamedTuple):
    """A row for each sentence. Both are log odds, and `kinds` has a column per `Shortfall`."""

    weights: Floats
    kinds: Floats


class Network:
    def __init__(self, saved: Mapping[str, NDArray[Any]]) -> None:
        self._lexicon = Lexicon(saved["entries"])
        self._meanings: Floats = saved["meanings"] * saved["meaning_scale"]
        self._tones, self._tone_scale = saved["tones"], saved["tone_scale"].item()
        self._phrase, self._sentence = saved["phrase"], saved["sentence"]
        self._context = saved["context"]
        self._answer, self._answer_bias = saved["answer"], saved["answer_bias"]

    def weigh(self, sentences: Sequence[str]) -> Weighed:
        rows = self._lexicon.rows(sentences)
        answers = self._in_context(self._alone(rows)).dot(self._answer) + self._answer_bias
        return Weighed(answers[:, 0] + self._tone(rows), answers[:, 1:])

    def _alone(self, rows: Rows) -> Floats:
        """What each sentence says, from every three words in a row, and where it stands."""
        threes: Rows = np.ndarray((len(rows) - 2, 3), rows.dtype, rows, strides=rows.strides * 2)
        phrases = _layer(self._meanings.take(threes, 0).reshape(len(threes), -1), self._phrase)
        starts = (rows[1:-1] == BREAK).nonzero()[0]
        # As complex numbers they are added two at a time.
        sums = np.add.reduceat(phrases.view(np.complex64), starts).view(np.float32)
        return _layer(np.concatenate([np.log1p(sums), places(len(sums))], axis=1), self._sentence)

    def _in_context(self, alone: Floats) -> Floats:
        """Each sentence beside its neighbours, and the most said before it and after it."""
        before = np.maximum.accumulate(alone[:-2])
        after = np.maximum.accumulate(alone[:1:-1])[::-1]
        views = np.concatenate([alone[1:-1], alone[:-2], alone[2:], before, after], axis=1)
        return _layer(views, self._context)

    def _tone(self, rows: Rows) -> float:
        """How much the whole reply sounds like a failed one, by its pairs of words."""
        total = np.add.reduce(self._tones.take(pairs(rows)), dtype=np.int64).item()
        tone: float = total * self._tone_scale / len(rows) ** 0.5
        return min(max(tone, -_LOUDEST_TONE), _LOUDEST_TONE)


@cache
def trained() -> Network:
    with WEIGHTS.open("rb") as file:
        return Network(np.load(file))


def pairs(rows: Rows) -> Rows:
    """A slot for each word with the next, and one for each word alone."""
    spread = rows * _PAIR_STRIDE
    return np.concatenate([spread[:-1] + rows[1:], spread]) & (PAIR_SLOTS - 1)


@lru_cache(maxsize=256)
def places(count: int) -> Floats:
    """How near each sentence is to either end."""
    ahead = np.minimum(np.arange(count), _FARTHEST)
    sides = np.stack([ahead, ahead[::-1]], axis=1)
    bias = np.full(sides.shape, 0.5)
    return np.hstack([1 / np.maximum(sides, 1), np.log1p(sides) / 2, bias], dtype="f4")


def _layer(values: Floats, weights: Floats) -> Floats:
    step = _ONE_THREAD // weights.size
    result = np.empty((len(values), weights.shape[1]), np.float32)
    for start in range(0, len(values), step):
        values[start : start + step].dot(weights, result[start : start + step])
    # Against a plain 0, this takes twice as long.
    return np.maximum(result, np.zeros(result.shape, np.float32), out=result)
