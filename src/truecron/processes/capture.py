"""Keeping a process's output as text, within a limit and without secrets."""

import codecs
import re
from collections import deque

from truecron.redaction import Redactor


def cut_notice(characters: int) -> str:
    return f"\n[... {characters:,} characters cut ...]\n"


def without_cut_notices(text: str) -> str:
    return re.sub(r"\n\[\.\.\. [\d,]+ characters cut \.\.\.\]\n", "\n", text)


def shortened(text: str, limit: int) -> str:
    """Its start and its end, with the cut marked. Text that is already so cut stays as it is."""
    half = limit // 2
    if len(text) <= limit + len(cut_notice(10**18)):
        return text
    return text[:half] + cut_notice(len(text) - 2 * half) + text[-half:]


class Capture:
    """Holds the start and the end of one stream, and marks what was cut between them."""

    def __init__(self, limit: int, redact: Redactor) -> None:
        self._half = limit // 2
        self._redact = redact
        self._decoder = codecs.getincrementaldecoder("utf-8-sig")(errors="replace")
        self._held_back = ""
        self._head: list[str] = []
        self._tail: deque[str] = deque()
        self._tail_size = 0
        self._size = 0

    def feed(self, data: bytes, *, final: bool = False) -> str:
        """Take the next bytes, and return the text that is now safe to show."""
        # PostgreSQL stores no NUL.
        text = self._held_back + self._decoder.decode(data, final).replace("\0", "\ufffd")
        if final:
            text, self._held_back = self._redact(text), ""
        else:
            text, self._held_back = self._redact.split_unfinished(text)
        room = max(0, self._half - self._size)
        self._size += len(text)
        if room:
            self._head.append(text[:room])
        if rest := text[room:]:
            self._tail.append(rest)
            self._tail_size += len(rest)
            while self._tail_size - len(self._tail[0]) >= self._half:
                self._tail_size -= len(self._tail.popleft())
        return text

    @property
    def was_cut(self) -> bool:
        return self._size > 2 * self._half

    @property
    def text(self) -> str:
        notice = cut_notice(self._size - 2 * self._half) if self.was_cut else ""
        return "".join(self._head) + notice + "".join(self._tail)[-self._half :]
