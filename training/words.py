"""Which words the network knows."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np
from transformers import AutoTokenizer

from training.meanings import ENCODER
from truecron.verdict.prose.lexicon import STEM, Keys, entry, keys_of
from truecron.verdict.prose.sentences import SAME_LINE
from truecron.verdict.prose.vocabulary import phrases

ENGLISH = "google-bert/bert-base-uncased"

_UNSPACED = "[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3]"
_LATIN, _CYRILLIC = "[a-zß-öø-ÿœ]", "[а-яёіїєґ]"
# How many of the encoder's commonest pieces to take. Most Latin ones are of other languages.
_PIECES = {f"▁?{_UNSPACED}{{1,2}}": 20_000, f"▁{_LATIN}{{4,}}": 6_000, f"▁{_CYRILLIC}{{4,}}": 6_000}
_UNIT = re.compile(rf"{_LATIN}+|{_CYRILLIC}+|[^\s\d]")
_UNSPACED_PAIR = re.compile(f"(?=({_UNSPACED}{{2}}))")
_SIGNS = ["\n", SAME_LINE, "##", "``"]
_TELLING_NUMBERS = ["0", "1", "401", "403", "404", "429", "500", "502", "503"]
_COMMON = 5_000  # So many words come before the figures, when two want one slot.


def choose_words(replies: Iterable[str]) -> tuple[list[str], Keys]:
    """A word or a pair for each row, and the lexicon's entries for them."""
    words: dict[np.uint64, str] = {}
    for word in [*_SIGNS, *_TELLING_NUMBERS, *_commonest_first(replies)]:
        pair, unit, _ = keys_of(word)
        if len(unit) in (1, 2):
            words.setdefault(unit[0] if len(unit) == 1 else pair[0], word)
    rows = {key: row for row, key in enumerate(words)}
    # An unknown word is read as the commonest with its stem, and any other figure as 1.
    for key, word in words.items():
        if len(word) > STEM and word.isalpha():
            rows.setdefault(keys_of(word)[2, 0], rows[key])
    figures = [*map(str, range(10_000)), *(f"0{digit}" for digit in range(10))]
    ones = dict.fromkeys(map(_key_of, figures), rows[_key_of("1")])
    rows = dict(list(rows.items())[:_COMMON]) | ones | rows
    return list(words.values()), np.array([entry(key, row) for key, row in rows.items()])


def _key_of(unit: str) -> np.uint64:
    return keys_of(unit)[1, 0]


def _commonest_first(replies: Iterable[str]) -> list[str]:
    texts = [reply.lower() for reply in replies]
    uses = Counter(unit for text in texts for unit in set(_UNIT.findall(text)))
    pairs = Counter(pair for text in texts for pair in set(_UNSPACED_PAIR.findall(text)))
    known = {
        *(unit for unit, count in uses.items() if count > 1),
        # Characters that keep together are a word.
        *(it for it, count in pairs.items() if count > max(5, min(uses[it[0]], uses[it[1]]) / 5)),
        *_pieces(),
        *(" ".join(it.split()) for _, _, it in phrases() if not re.search("[¶^1]", it)),
    }
    uses += pairs
    return sorted(known, key=lambda word: (-uses[word], word))


def _pieces() -> Iterable[str]:
    english = AutoTokenizer.from_pretrained(ENGLISH).get_vocab()
    yield from (word for word in english if re.fullmatch("[a-z]{3,}", word))
    ranks = AutoTokenizer.from_pretrained(ENCODER).get_vocab()
    for script, count in _PIECES.items():
        pieces = sorted(filter(re.compile(script).fullmatch, ranks), key=ranks.get)
        yield from (piece.lstrip("▁") for piece in pieces[:count])
