"""Examples as the network takes them, and the variations that stretch them."""

from dataclasses import dataclass, replace
from random import Random

import numpy as np

from training.examples import Example
from training.rewording import Rewording
from truecron.verdict.markers import strip_markers
from truecron.verdict.prose.lexicon import BREAK, Lexicon, Rows
from truecron.verdict.prose.network import Shortfall
from truecron.verdict.prose.sentences import split_sentences

_KINDS = {"promise": Shortfall.PROMISE, "ask": Shortfall.QUESTION, "meta": Shortfall.CHAT}
_REWORDED = 0.3
_MARGIN = np.full(2, BREAK)


@dataclass(frozen=True)
class Lesson:
    example: Example
    sentences: list[Rows]
    telling: list[bool]

    @classmethod
    def of(cls, example: Example, lexicon: Lexicon) -> "Lesson":
        sentences = split_sentences(strip_markers(example.reply))
        marked = [it.strip() for words in example.telling for it in split_sentences(words)]
        telling = [any(words in sentence for words in marked) for sentence in sentences]
        if not example.is_good and not any(telling):
            telling = [True] * len(sentences)  # Unmarked, so it may be any of them.
        return cls(example, [lexicon.rows([it])[2:-2] for it in sentences], telling)

    @property
    def rows(self) -> Rows:
        return np.concatenate([_MARGIN, *self.sentences, _MARGIN])

    @property
    def shortfall(self) -> Shortfall:
        if self.example.label == "degraded":
            return Shortfall.IN_PART
        return _KINDS.get(self.example.kind, Shortfall.NOT_DONE)

    def reworded(self, rewording: Rewording, random: Random) -> "Lesson":
        sentences = [
            rewording.reworded(it, random) if random.random() < _REWORDED else it
            for it in self.sentences
        ]
        return replace(self, sentences=sentences)

    def varied(self, good: "Lesson", random: Random) -> "Lesson":
        """Sometimes shorter, or joined to a `good` reply, where that cannot change the label."""
        roll, example = random.random(), self.example
        if roll < 0.15 and example.label in ("ok", "degraded"):
            sentences = self.sentences + good.sentences
            return replace(self, sentences=sentences, telling=self.telling + good.telling)
        if roll < 0.15 and example.kind == "promise":
            sentences = good.sentences + self.sentences
            return replace(self, sentences=sentences, telling=good.telling + self.telling)
        if roll > 0.6 and len(self.sentences) > 4 and example.kind != "fixed":
            kept = [
                at for at, it in enumerate(self.telling) if it or not at or random.random() > 0.25
            ]
            sentences = [self.sentences[at] for at in kept]
            return replace(self, sentences=sentences, telling=[self.telling[at] for at in kept])
        return self
