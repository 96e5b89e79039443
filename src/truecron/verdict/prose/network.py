"""Weighs each sentence of a reply: does it tell of this run's own shortfall, and of what kind?

`training/network.py` is the same network in a form that can learn, and writes `weights.npz`.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import IntEnum
from functools import cache, lru_cache
from importlib.resources import files
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from truecron.verdict.prose.lexicon import BREAK, Lexicon, Rows

Floats = NDArray[np.float32]
Spans = list[tuple[int, int]]

WEIGHTS = files(__package__) / "weights.npz"
PAIR_SLOTS = 1 << 18
_PAIR_STRIDE = 40_503
_FARTHEST = 30  # In sentences. Past this, every place is the same middle.
# The tone of the whole may tip a sentence, and never drown it.
_LOUDEST_TONE = 1.5
# OpenBLAS gives a product of more steps to threads, which cost far more than they save here.
_ONE_THREAD = 1 << 18
_GROUP = 8_000  # In characters. A larger group's tables would outgrow the processor's cache.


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

    def weigh(self, replies: Iterable[Sequence[str]]) -> Iterator[Weighed]:
        """Each reply is its sentences. Many share the work, and none bears on another."""
        group: list[Sequence[str]] = []
        size = 0
        for reply in replies:
            group.append(reply)
            if (size := size + sum(map(len, reply)) + len(reply) + 2) > _GROUP:
                yield from self._weigh_group(group)
                group, size = [], 0
        if group:
            yield from self._weigh_group(group)

    def _weigh_group(self, replies: list[Sequence[str]]) -> Iterator[Weighed]:
        # A blank at either end of a reply is the neighbour of its first or its last sentence.
        padded = [sentence for reply in replies for sentence in ("", *reply, "")]
        spans = list(pairwise(accumulate([len(reply) + 2 for reply in replies], initial=0)))
        rows = self._lexicon.rows(padded[1:-1])
        starts = (rows[1:] == BREAK).nonzero()[0]
        alone = self._alone(rows, starts[:-1], spans)
        answers = self._in_context(alone, spans).dot(self._answer) + self._answer_bias
        weights, kinds = answers[:, 0], answers[:, 1:]
        tones = self._tones.take(pairs(rows))
        for start, end in spans:
            tone = self._tone(tones[:, starts.item(start) : starts.item(end) + 1])
            yield Weighed(weights[start : end - 2] + tone, kinds[start : end - 2])

    def _alone(self, rows: Rows, starts: Rows, spans: Spans) -> Floats:
        """What each sentence says, from every three words in a row, and where it stands."""
        words = self._meanings.take(rows, 0)
        shape = (len(rows) - 2, len(self._phrase))
        threes: Floats = np.ndarray(shape, words.dtype, words, strides=words.strides)
        phrases = _layer(threes.copy(), self._phrase)
        # As complex numbers they are added two at a time.
        sums = np.add.reduceat(phrases.view(np.complex64), starts).view(np.float32)
        where = np.concatenate([places(end - start) for start, end in spans])
        return _layer(np.concatenate([np.log1p(sums), where], axis=1), self._sentence)

    def _in_context(self, alone: Floats, spans: Spans) -> Floats:
        """Each sentence beside its neighbours, and the most said before it and after it."""
        # No value is negative, so their bits rank as they do, and are quicker to compare.
        bits = alone.view(np.int32)
        before, after = np.empty_like(bits), np.empty_like(bits)
        for start, end in spans:
            np.maximum.accumulate(bits[start:end], out=before[start:end])
            np.maximum.accumulate(bits[start:end][::-1], out=after[start:end][::-1])
        views = np.concatenate([bits[1:-1], bits[:-2], bits[2:], before[:-2], after[2:]], axis=1)
        return _layer(views.view(np.float32), self._context)

    def _tone(self, tones: NDArray[np.int8]) -> float:
        """How much a whole reply sounds like a failed one, from the tones of its `pairs`."""
        total = np.add.reduce(tones, None, np.int64).item()
        tone: float = total * self._tone_scale / (tones.shape[1] + 1) ** 0.5
        return min(max(tone, -_LOUDEST_TONE), _LOUDEST_TONE)


@cache
def trained() -> Network:
    with WEIGHTS.open("rb") as file:
        return Network(np.load(file))


def pairs(rows: Rows) -> Rows:
    """Two slots for each word but the last: one with the next word, and one alone."""
    spread = rows[:-1] * _PAIR_STRIDE
    return np.concatenate([spread + rows[1:], spread]).reshape(2, -1) & (PAIR_SLOTS - 1)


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
    return np.maximum(result, 0, out=result)
