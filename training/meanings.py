"""What is known of each word before the network learns."""

from collections.abc import Iterable
from pathlib import Path
from typing import get_args

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from truecron.verdict.prose.vocabulary import Cue, find_cues

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
CACHE = Path(__file__).with_name("meanings.npz")
CUES = get_args(Cue)


def cues_of(words: list[str]) -> torch.Tensor:
    """Which cues of the language files each word has."""
    table = np.zeros((len(words), len(CUES)), np.float32)
    for row, word in enumerate(words):
        table[row, [CUES.index(cue) for cue in find_cues(f"x {word} x").cues]] = 1
    return torch.from_numpy(table)


def meanings_of(words: list[str]) -> torch.Tensor:
    """The encoder's vectors along their main axes. They carry a lesson over to like words."""
    known = {}
    if CACHE.exists():
        with np.load(CACHE) as saved:
            known = dict(zip(saved["words"].tolist(), saved["vectors"], strict=True))
    if new := sorted({word.strip() for word in words} - known.keys(), key=len):
        known |= zip(new, _encoded(new), strict=True)
        np.savez(CACHE, words=list(known), vectors=list(known.values()))
    vectors = torch.from_numpy(np.array([known[word.strip()] for word in words], np.float32))
    vectors = torch.nn.functional.normalize(vectors - vectors.mean(0))
    spread, axes = torch.linalg.eigh(vectors.T @ vectors)
    return torch.nn.functional.normalize(vectors @ axes[:, -256:] / spread[-256:] ** 0.25)


def _encoded(words: list[str]) -> Iterable[np.ndarray]:
    tokenizer, encoder = AutoTokenizer.from_pretrained(ENCODER), AutoModel.from_pretrained(ENCODER)
    for start in range(0, len(words), 512):
        batch = tokenizer(words[start : start + 512], padding=True, return_tensors="pt")
        with torch.inference_mode():
            states = encoder(**batch).last_hidden_state
        mask = batch["attention_mask"][..., None]
        yield from ((states * mask).sum(1) / mask.sum(1)).half().numpy()
