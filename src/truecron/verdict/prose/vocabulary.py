"""The phrases of every language in `languages/`, found in a text in one pass.

All languages are matched at once, since real replies mix them. Where phrases overlap, the
leftmost wins and then the longest, so "error rate" hides "error".
"""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from itertools import product
from string import ascii_letters, digits
from typing import Literal, NamedTuple, cast

from ahocorasick_rs import BytesAhoCorasick, Implementation, MatchKind

from truecron.verdict.wording import uncoloured

Cue = Literal[
    # What went wrong, strongest first.
    "admission",  # The task itself was not done: "could not complete".
    "unable",  # "could not"
    "failed",  # "failed"
    "blocker",  # "permission denied"
    "dump",  # A program's own words: "Traceback", "Error:".
    "lack",  # "missing", "expired": a blocker only when said of a means.
    "absent",  # "there is no", "empty": more often a finding than a fault.
    "trouble",  # "error"
    "cross",  # ❌
    "balks",  # "stayed silent", "asks for a code": a fault only beside what it cost.
    "undone",  # "skipped", "no data": harmless without a cause beside it.
    "partly",  # "only partly done"
    # Whose failure it is.
    "self",  # "I", "this run"
    "output",  # What a job is there to do: "send", "save".
    "reach",  # How it gets at things: "open", "connect".
    "means",  # What it works with: "script", "token".
    "relays",  # A machine speaks: "returned", "responds with".
    "survey",  # It looked at something else: "health check", "detected".
    "others",  # It compares like things: "the other 12".
    "hindsight",  # It recounts other work: "what went well", "in progress".
    "topic",  # It tells of the world: "according to", "customers".
    "reminder",  # It speaks to the reader of the reader's affairs: "don't forget".
    # Whether it is real, and still so.
    "no",  # Denies the noun after it.
    "not",  # Denies the verb after it.
    "nay",  # A denial whose reach is unknown, as in a verb's ending.
    "zero",  # Denies the noun on either side: "0 errors", "errors: none".
    "if",
    "earlier",
    "repaired",
    "workaround",
    "harmless",
    # What surrounds a real failure.
    "regret",
    "remedy",
    "tried",
    "status",  # A label such as "Result:".
    "aside",  # "Note:", under which a failure is often played down.
    "otherwise",  # "The rest went well", which admits that something did not.
    "because",
    "so",
    "but",
    # What else a reply may be.
    "done",
    "did",  # A step taken, which matters only when denied: "no emails were checked".
    "calm",  # A result that needs no action: "nothing new", "all healthy".
    "idle",  # A good reason to do nothing: "unchanged", "a holiday", "not due yet".
    "promise",  # "let me"
    "intent",  # "I will": a promise only beside a word of work, in a reply with nothing else.
    "pending",  # "still running in the background"
    "later",
    "ask",
    "offer",
    "chat",
    "pointer",
    "invented",  # "simulated data", "from my training"
    "mention",  # Words that name a marker without raising it.
    # Signs.
    "number",
    "some",  # A count of things: "two of", "3 个".
    "comma",
    "colon",
    "quote",
    "question",
    "stop",
    "neutral",  # Hides a shorter phrase, and means nothing.
]
Hit = tuple[Cue, int, int]
# These are written broadly, and give way where another cue has the same phrase.
_MILD = ("balks", "nay", "idle")

_FIRST_UNSPACED = "\u3040"
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3"
_LETTERS = "ß-öø-ÿœа-яёіїєґ"
# Past ASCII, a run of unspaced script is a word, and so is each sign.
_WIDE = re.compile(rf"([^\0-\x7f{_LETTERS}](?:(?<=[{_UNSPACED}])[{_UNSPACED}]*+|))")
_SAME_SIGNS = {"：": ":", "？": "?", "’": " ", "\ufe0f": "", **dict.fromkeys("，；（", ",")}
_SIGNS = b',:|?`"'
_SPACED_SIGNS = [(b"%c" % sign, b" %c " % sign) for sign in _SIGNS]
_BLANKS = bytes(set(range(128)) - set(b"\n;_-./" + _SIGNS + (ascii_letters + digits).encode()))
_PLAIN = bytes.maketrans(b";" + _BLANKS, b"," + b" " * len(_BLANKS))
# A path, an address or an identifier is one word, so `job.failed` is not "failed".
# Three searches for one character are quicker than one search for any of the three.
_LOOSE_JOINTS = [re.compile(rb"\%c(?!(?<=[\w\x80-\xff].)[\w\x80-\xff])" % sign) for sign in b"-./"]
_LIST_NUMBER = re.compile(rb"\n *+\d\d?\. ")
# Any number but 0 and the telling HTTP statuses.
_NUMBER = re.compile(rb"[0-9][0-9]*+(?<![^0-9][01])(?<!\D40[1-4]|\D429|\D50[0234])")
# In a phrase, `¶` ends a sentence and `^` begins one.
_LINE_BREAK = " ¶ ^ ".encode()
_ENTRY = re.compile(r"[^;\s][^;\n]*")
_PART = re.compile(r"\([^)]*\)|\[[^]]*\]|[^([]+")


class Found(NamedTuple):
    cues: list[Cue]
    matches: list[tuple[int, int, int]]

    def hits(self) -> list[Hit]:
        """Cues with their starts and ends, which are good only for measuring gaps."""
        cues = _matcher()[1]
        return [(cues[phrase], start, end) for phrase, start, end in self.matches]


def find_cues(text: str) -> Found:
    """Each line of the text is a sentence, and its cues end with a `stop`."""
    automaton, cues = _matcher()
    matches = automaton.find_matches_as_indexes(_spaced(text))
    return Found([cues[phrase] for phrase, _, _ in matches], matches)


def phrases() -> Iterator[tuple[str, Cue, str]]:
    """The language, cue and matched form of every phrase."""
    for file in sorted((files(__package__) / "languages").iterdir(), key=lambda file: file.name):
        vocabulary = cast("dict[Cue, str]", tomllib.loads(file.read_text("utf-8")))
        for cue, entries in vocabulary.items():
            for entry in _ENTRY.findall(entries.replace("#", "1").replace("'", " ")):
                for phrase in _expanded(entry.strip()):
                    yield file.name, cue, _pattern(phrase.strip())


@cache
def _matcher() -> tuple[BytesAhoCorasick, list[Cue]]:
    cues: dict[bytes, Cue] = {}
    for _, cue, pattern in phrases():
        if cue not in _MILD or pattern.encode() not in cues:
            cues[pattern.encode()] = cue
    # A DFA would search a little faster, and take far longer to build.
    automaton = BytesAhoCorasick(cues, MatchKind.LeftmostLongest, Implementation.ContiguousNFA)
    return automaton, list(cues.values())


def _spaced(text: str) -> bytes:
    """Words with a space of their own on each side, and every ordinary number written as 1."""
    text = f"\n{uncoloured(text)}\n".lower().replace("*", "")
    if not text.isascii():
        for sign, same in _SAME_SIGNS.items():
            text = text.replace(sign, same)
        text = " ".join(_WIDE.split(text))
    plain = _LIST_NUMBER.sub(b"\n", text.encode(errors="ignore").translate(_PLAIN))
    for joint in _LOOSE_JOINTS:
        plain = joint.sub(b" ", plain)
    plain = _NUMBER.sub(b"1", plain)
    for tight, spaced in _SPACED_SIGNS:
        plain = plain.replace(tight, spaced)
    return b" %b " % b"  ".join(plain.replace(b"\n", _LINE_BREAK).split()[1:-1])


def _expanded(entry: str) -> Iterator[str]:
    """`(a|b)` is a choice, and `[a|b]` a choice that may be left out."""
    parts = [
        [*part[1:-1].split("|"), *[""] * (part[0] == "[")] if part[0] in "([" else [part]
        for part in _PART.findall(entry)
    ]
    return map("".join, product(*parts))


def _pattern(phrase: str) -> str:
    """`*` is any ending, and `$` the end of a word in a script without spaces."""
    words = "  ".join(phrase.rstrip("*$").split())
    open_end = phrase[-1] == "*" or (words[-1] >= _FIRST_UNSPACED and phrase[-1] != "$")
    return f"{'' if words[0] >= _FIRST_UNSPACED else ' '}{words}{'' if open_end else ' '}"
