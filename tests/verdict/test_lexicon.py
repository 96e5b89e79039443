"""How text becomes the network's words."""

import numpy as np
import pytest

from truecron.verdict.prose.lexicon import Lexicon, entry, keys_of
from truecron.verdict.prose.sentences import split_sentences

UNITS = ["\n", "no", "error", "sent", "api", "失", "未", "❌", "ошибка", ":"]
PAIRS = ["could not", "couldn't", "失败"]
LEXICON = Lexicon(
    np.array(
        [entry(keys_of(unit)[1, 0], row) for row, unit in enumerate(UNITS)]
        + [entry(keys_of(pair)[0, 0], row) for row, pair in enumerate(PAIRS, len(UNITS))]
    )
)


@pytest.mark.parametrize(
    ("sentence", "words"),
    [
        ("**No** ERROR: _sent_ ❌", ["no", "error", ":", "sent", "❌"]),
        ("a casino, nothing, absent", []),
        ("errors", ["error"]),
        ("could  not, Couldn’t, could, not", ["could not", "couldn't"]),
        ("调用API失败，未失", ["api", "失败", "未", "失"]),
        ("\x1b[31mОШИБКА\x1b[0m \ud800\U0010ffff", ["ошибка"]),
    ],
)
def test_pairs_then_whole_words_then_stems_are_found(sentence, words):
    found = [(UNITS + PAIRS)[row] for row in LEXICON.rows([sentence])]
    assert found == ["\n"] * 3 + words + ["\n"] * 2


@pytest.mark.parametrize("stop", ["。", "İ! ", ". "])
def test_the_text_that_grows_most_when_split_still_fits(stop):
    text = "".join(f"{chr(0x4E00 + at)}{stop}" for at in range(9000))
    sentences = split_sentences(text)
    assert np.count_nonzero(LEXICON.rows(sentences) == 0) == len(sentences) + 4
