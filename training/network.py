"""`truecron.verdict.prose.network` in a form that can learn, and reads many replies at once."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, relu

from truecron.verdict.prose.lexicon import BREAK, Rows
from truecron.verdict.prose.network import Shortfall, places

MEANING, PHRASE, SENTENCE = 20, 48, 32
_PRETRAINED_GAIN = 3.2
_DROPOUT = 0.15


@dataclass
class Batch:
    """The words of all replies end to end, and a grid of sentences with a line for each reply."""

    threes: Tensor
    cell: Tensor  # Of each word, in the grid.
    places: Tensor
    used: Tensor

    @classmethod
    def of(cls, replies: list[Rows]) -> "Batch":
        numbers = [np.cumsum(rows[1:-1] == BREAK) - 1 for rows in replies]
        counts = np.array([each[-1] + 1 for each in numbers])
        width = counts.max()
        arrays = (
            np.concatenate([np.stack([it[:-2], it[1:-1], it[2:]], 1) for it in replies]),
            np.concatenate([each + line * width for line, each in enumerate(numbers)]),
            np.stack([np.pad(places(count), ((0, width - count), (0, 0))) for count in counts]),
            np.arange(width) < counts[:, None],
        )
        return cls(*map(torch.from_numpy, arrays))


class Learner(nn.Module):
    def __init__(self, pretrained: Tensor, cues: Tensor, seen: Tensor) -> None:
        """Only the `seen` rows get a part of their own; the rest go by what they are like."""
        super().__init__()
        self.known = torch.cat([pretrained * _PRETRAINED_GAIN, cues * 2], 1)
        self.own_row = torch.zeros(len(cues), dtype=torch.long)
        self.own_row[seen] = torch.arange(1, len(seen) + 1)
        self.own = nn.Embedding(len(seen) + 1, MEANING, padding_idx=0)
        nn.init.zeros_(self.own.weight)
        self.from_known = nn.Linear(self.known.shape[1], MEANING)
        self.phrase = nn.Linear(3 * MEANING, PHRASE, bias=False)
        self.sentence = nn.Linear(PHRASE + places(1).shape[1], SENTENCE, bias=False)
        self.context = nn.Linear(5 * SENTENCE, SENTENCE, bias=False)
        self.answer = nn.Linear(SENTENCE, 1 + len(Shortfall))

    def meanings(self, rows: Tensor) -> Tensor:
        distinct, again = rows.unique(return_inverse=True)
        # Half the time a word goes without its own part, as an unseen word always must.
        own = self.own(self.own_row[distinct]) * self._drop(torch.ones(len(distinct), 1), 0.5)
        table = self.from_known(self._drop(self.known[distinct], 0.1)) + own
        return nn.functional.embedding(again, table)

    def forward(self, batch: Batch, threes: Tensor) -> tuple[Tensor, Tensor]:
        """The weight and the kinds of each sentence, from the `meanings` of `batch.threes`."""
        phrases = relu(self.phrase(threes.flatten(1)))
        sums = torch.zeros(batch.used.numel(), PHRASE).index_add(0, batch.cell, phrases)
        said = self._drop(sums.log1p(), _DROPOUT).view(*batch.used.shape, PHRASE)
        alone = relu(self.sentence(torch.cat([said, batch.places], 2))) * batch.used[..., None]
        before, after = alone[:, :-2], alone[:, 2:]
        most_after = after.flip(1).cummax(1).values.flip(1)
        views = torch.cat([alone[:, 1:-1], before, after, before.cummax(1).values, most_after], 2)
        answers = self.answer(self._drop(relu(self.context(views)), _DROPOUT))
        return answers[..., 0].masked_fill(~batch.used[:, 2:], -30), answers[..., 1:]

    @torch.no_grad()
    def saved(self) -> dict[str, np.ndarray]:
        self.eval()
        layers = ("phrase", "sentence", "context", "answer")
        meanings, scale = in_bytes(self.meanings(torch.arange(len(self.known))).numpy())
        return {
            **{name: getattr(self, name).weight.T.contiguous().numpy() for name in layers},
            "answer_bias": self.answer.bias.detach().numpy().copy(),
            "meanings": meanings,
            "meaning_scale": scale,
        }

    def _drop(self, values: Tensor, share: float) -> Tensor:
        return dropout(values, share, self.training)


def in_bytes(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Small whole numbers, and what to multiply them by."""
    scale = (np.abs(values).max(0) / 127).astype(np.float32)
    return np.round(values / scale).astype(np.int8), scale
