"""The labelled replies that the network learns from, and those that are kept from it."""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

CORPUS = Path(__file__).with_name("corpus")

_HEADER = re.compile(r"^@@ (ok|quiet|degraded|failed) (\S+) (\S+) (\S+)\n", re.M)
_MARKED = re.compile("⟦(.*?)⟧", re.S)


@dataclass(frozen=True)
class Example:
    label: str
    kind: str
    lang: str
    job: str
    reply: str
    telling: tuple[str, ...] = ()  # The words that tell of the shortfall, if they are marked.

    @property
    def is_good(self) -> bool:
        return self.label in ("ok", "quiet")

    @property
    def set_aside(self) -> bool:
        """By job, since the runs of one job share their wording."""
        return zlib.crc32(self.job.encode()) % 10 == 0


def corpus(folder: Path = CORPUS) -> list[Example]:
    return [example for path in sorted(folder.glob("*.txt")) for example in _examples_in(path)]


def _examples_in(path: Path) -> Iterator[Example]:
    preamble, *parts = _HEADER.split(path.read_text("utf-8-sig"))
    for text in (preamble, *parts[4::5]):
        if stray := re.search("^@@ [a-z].*", text, re.M):
            raise ValueError(f"{path.name}: not '@@ LABEL KIND LANGUAGE JOB': {stray[0]}")
    for at in range(0, len(parts), 5):
        label, kind, lang, job, text = parts[at : at + 5]
        reply = _MARKED.sub(r"\1", text).strip()
        yield Example(label, kind, lang, job, reply, tuple(_MARKED.findall(text)))
