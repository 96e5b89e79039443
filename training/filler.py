"""Text that says nothing of any task. It teaches that a reply is good until it shows otherwise."""

from collections.abc import Iterator
from random import Random

from training.examples import Example
from truecron.verdict.prose.vocabulary import find_cues

_SCRAPS, _JUMBLES = 4_000, 1_000
_HARMLESS = {"stop", "output", "means", "reach", "topic", "done", "did", "number", "neutral"}


def filler(examples: list[Example], words: list[str], random: Random) -> list[Example]:
    texts = [*_scraps(examples, random), *_jumbles(words, random)]
    return [Example("ok", "filler", "-", "", text) for text in texts]


def _scraps(examples: list[Example], random: Random) -> Iterator[str]:
    """A few words out of a good reply."""
    for example in random.sample([it for it in examples if it.label == "ok"], _SCRAPS):
        parts = example.reply.split()
        start = random.randrange(len(parts))
        if _is_harmless(scrap := " ".join(parts[start : start + random.randint(1, 4)])):
            yield scrap


def _jumbles(words: list[str], random: Random) -> Iterator[str]:
    harmless = list(filter(_is_harmless, words))
    for _ in range(_JUMBLES):
        yield " ".join(random.choices(harmless, k=random.choice([1, 2, 3, 6, 12, 40])))


def _is_harmless(text: str) -> bool:
    return _HARMLESS.issuperset(find_cues(text).cues)
