"""Fits the weighing of sentences to the lessons."""

from collections import defaultdict
from collections.abc import Iterator
from math import ceil
from random import Random

import torch
from torch import Tensor
from torch.nn import functional

from training.lessons import Lesson
from training.network import Batch, Learner
from training.rewording import Rewording

_BATCH = 32
_RATE = 0.004
_MISLABELLED = 0.03
# How far words are pushed towards the wrong answer, so that no answer hangs on a hair.
_PUSH = 0.3


def fit_sentences(
    learner: Learner, lessons: list[Lesson], rewording: Rewording, epochs: int, random: Random
) -> None:
    optimizer = torch.optim.AdamW(learner.parameters(), weight_decay=0.05, fused=True)
    steps = epochs * ceil(len(lessons) / _BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, _RATE, steps, pct_start=0.1, anneal_strategy="linear"
    )
    learner.train()
    for _ in range(epochs):
        for group in _groups([it.reworded(rewording, random) for it in lessons], random):
            optimizer.zero_grad()
            _find_gradients(learner, group)
            torch.nn.utils.clip_grad_norm_(learner.parameters(), 1)
            optimizer.step()
            schedule.step()


def _groups(lessons: list[Lesson], random: Random) -> Iterator[list[Lesson]]:
    good = defaultdict(list)
    for lesson in lessons:
        if lesson.example.label == "ok":
            good[lesson.example.lang].append(lesson)
    varied = [
        it.varied(random.choice(good[it.example.lang] or good["en"]), random) for it in lessons
    ]
    # Replies of about one length waste less of the grid.
    varied.sort(key=lambda lesson: len(lesson.sentences) * random.uniform(0.4, 1.6))
    starts = list(range(0, len(varied), _BATCH))
    random.shuffle(starts)
    return (varied[start : start + _BATCH] for start in starts)


def _find_gradients(learner: Learner, group: list[Lesson]) -> None:
    batch = Batch.of([lesson.rows for lesson in group])
    meanings = learner.meanings(batch.threes)
    words = meanings.detach().requires_grad_()
    _loss(*learner(batch, words), group).backward()
    reply = batch.cell // batch.used.shape[1]
    sizes = torch.zeros(len(group)).index_add(0, reply, words.grad.square().sum((1, 2))).sqrt()
    push = words.grad / (sizes[reply, None, None] + 1e-12) * _PUSH * words.detach().std()
    _loss(*learner(batch, words + push), group).backward()
    meanings.backward(words.grad)


def _loss(weights: Tensor, kinds: Tensor, group: list[Lesson]) -> Tensor:
    """A bad reply has some heavy sentence, it is a telling one, and its kind is right."""
    width = weights.shape[1]
    telling = torch.tensor([it.telling + [False] * (width - len(it.telling)) for it in group])
    is_bad = torch.tensor([float(not it.example.is_good) for it in group])
    whole, told = weights.logsumexp(1), weights.masked_fill(~telling, -40)
    odds = is_bad * (1 - 2 * _MISLABELLED) + _MISLABELLED
    kind = (told.detach().softmax(1)[..., None] * kinds).sum(1)
    shortfalls = torch.tensor([it.shortfall for it in group])
    misnamed = functional.cross_entropy(kind, shortfalls, reduction="none")
    details = is_bad * (whole - told.logsumexp(1) + misnamed)
    return functional.binary_cross_entropy_with_logits(whole, odds) + details.mean() / 2
