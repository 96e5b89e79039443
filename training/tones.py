"""Fits a reply's tone apart from its sentences, so that the two go wrong in different places."""

import numpy as np
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression

from training.lessons import Lesson
from training.network import in_bytes
from truecron.verdict.prose.network import PAIR_SLOTS, pairs

_SHARE = 0.6  # Of the tone's log odds, in a sentence's weight.


def fit_tones(lessons: list[Lesson]) -> dict[str, np.ndarray]:
    slots = [pairs(lesson.rows).ravel() for lesson in lessons]
    uses = np.bincount(np.concatenate([*map(np.unique, slots)]), minlength=PAIR_SLOTS)
    rarity = np.log(len(slots) / uses.clip(1))
    shares = np.concatenate([rarity[each] / (len(each) / 2 + 1) ** 0.5 for each in slots])
    ends = np.cumsum([0, *map(len, slots)], dtype=np.int32)
    columns = np.concatenate(slots, dtype=np.int32)
    table = csr_array((shares, columns, ends), (len(slots), PAIR_SLOTS))
    table.sum_duplicates()
    fitted = LogisticRegression(C=0.25, fit_intercept=False, solver="liblinear")
    fitted.fit(table, [not lesson.example.is_good for lesson in lessons])
    tones, scale = in_bytes(fitted.coef_[0] * rarity * _SHARE)
    return {"tones": tones, "tone_scale": scale}
