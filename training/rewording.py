"""Swaps a phrase for another with the same cue, so that the network meets every phrase in use."""

import re
from collections import defaultdict
from collections.abc import Iterator
from random import Random

import numpy as np

from truecron.verdict.prose.lexicon import Lexicon, Rows
from truecron.verdict.prose.vocabulary import Cue, phrases

# The phrases of each of these mean about the same. Those of `means` or `topic` do not.
_SWAPPED: frozenset[Cue] = frozenset(
    {"admission", "unable", "failed", "blocker", "lack", "balks", "undone", "partly", "regret"}
    | {"promise", "pending", "ask", "chat", "pointer", "invented", "tried", "remedy", "offer"}
    | {"repaired", "workaround", "harmless", "calm", "idle", "survey", "hindsight", "reminder"}
)
_LONGEST = 7  # In rows.


class Rewording:
    def __init__(self, lexicon: Lexicon) -> None:
        groups: dict[tuple[str, Cue], list[Rows]] = defaultdict(list)
        self._alike: dict[tuple[int, ...], list[Rows]] = {}
        for language, cue, pattern in phrases():
            if len(rows := lexicon.rows([re.sub("[¶^]", "", pattern)])[3:-2]):
                # A phrase of any other cue still hides the shorter ones within it.
                group = groups[language, cue] if cue in _SWAPPED else []
                group.append(rows)
                if "^" not in pattern and (len(rows) > 1 or len(pattern.strip()) > 1):
                    self._alike[tuple(rows.tolist())] = group

    def reworded(self, sentence: Rows, random: Random) -> Rows:
        if not (found := list(self._phrases_in(sentence.tolist()))):
            return sentence
        start, end, alike = random.choice(found)
        return np.concatenate([sentence[:start], random.choice(alike), sentence[end:]])

    def _phrases_in(self, words: list[int]) -> Iterator[tuple[int, int, list[Rows]]]:
        """Leftmost first, and then longest."""
        reached = 0
        for start in range(len(words)):
            for end in range(min(start + _LONGEST, len(words)), start, -1):
                if start >= reached and (alike := self._alike.get(tuple(words[start:end]))):
                    reached = end
                    yield start, end, alike
