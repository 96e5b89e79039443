"""What a reply says of its own task, when that is anything but "done"."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from truecron.runs import Status
from truecron.verdict.case import Reply
from truecron.verdict.markers import FAILURE_MARKER
from truecron.verdict.prose.corroboration import (
    claims_result,
    cues_in,
    is_keyword,
    is_telling,
    stray_keyword,
    support,
    takes_back,
)
from truecron.verdict.prose.network import Shortfall, Weighed, trained
from truecron.verdict.prose.sentences import split_sentences

# What the heaviest sentence must weigh. A blemish on good work is more often forgiven.
SURE, SURE_IN_PART, DOUBTFUL = 0.8, 1.8, -0.5
# Added when most tool calls failed, or the last one did.
_STRUGGLED = 1.2
_BEFORE_A_REPAIR = 2
_RULED_OUT = float("-inf")
_BRIEF, _REPORT = 160, 700  # In characters.
_REPAIR = re.compile(r"❌\W{0,3}(?:→|->|=>|➡|➜)\W{0,3}✅")

_SAYS = {
    Shortfall.NOT_DONE: "says the task was not done",
    Shortfall.IN_PART: "says the task was done only in part",
    Shortfall.PROMISE: "is incomplete, and only promises the work",
    Shortfall.QUESTION: "asks a user who is not there",
    Shortfall.CHAT: "talks about the job in place of doing it",
}


@dataclass(frozen=True, slots=True)
class Suspicion:
    """The sentence that most sounds like the run's own shortfall."""

    sentence: str
    shortfall: Shortfall
    is_sure: bool = False
    is_stated: bool = False  # Sure, and said of its own work: more than a failure word.

    @property
    def status(self) -> Status:
        return Status.DEGRADED if self.shortfall is Shortfall.IN_PART else Status.FAILED

    @property
    def says(self) -> str:
        return _SAYS[self.shortfall]


def suspect_all(replies: Sequence[Reply]) -> list[Suspicion | None]:
    split = [_sentences(reply.text) for reply in replies]
    weighed = list(trained().weigh(split))  # Each stage to its end, while its code is in cache.
    return list(map(_suspicion, replies, split, weighed))


def suspect(text: str) -> Suspicion | None:
    return suspect_all([Reply(text)])[0]


def is_bare_promise(text: str) -> bool:
    found = suspect(text) if len(text) <= _REPORT else None
    return found is not None and found.is_sure and found.shortfall is Shortfall.PROMISE


def shows_result(text: str) -> bool:
    has_substance = len(text) > _REPORT or claims_result(cues_in(text))
    return has_substance and not suspect(text)


def _sentences(text: str) -> list[str]:
    sentences = split_sentences(text)
    if FAILURE_MARKER in text:  # Rule 2 has found that it is only spoken of.
        return [sentence for sentence in sentences if FAILURE_MARKER not in sentence]
    return sentences


def _suspicion(reply: Reply, sentences: list[str], weighed: Weighed) -> Suspicion | None:
    if not sentences:
        return None
    _discount(reply, sentences, weighed)
    found = _heaviest(sentences, weighed, reply.struggled)
    if not found and len(reply.text) <= _BRIEF and (stray := stray_keyword(sentences)):
        return Suspicion(stray.strip(), Shortfall.NOT_DONE)
    return found


def _discount(reply: Reply, sentences: list[str], weighed: Weighed) -> None:
    text, (weights, kinds) = reply.text, weighed
    if _REPAIR.search(text):
        for at, sentence in enumerate(sentences):
            if _REPAIR.search(sentence) and not takes_back(_REPAIR.split(sentence)[-1]):
                weights[max(at - 2, 0) : at] -= _BEFORE_A_REPAIR
                weights[at] = _RULED_OUT
    # Stores cut long replies, and not all of them say so. What was promised may have followed.
    if reply.truncated or (len(text) > _REPORT and text.endswith(("…", "..."))):
        weights[kinds.argmax(1) == Shortfall.PROMISE] = _RULED_OUT


def _heaviest(sentences: list[str], weighed: Weighed, struggled: bool) -> Suspicion | None:
    weights, kinds = weighed
    heaviest = weights.argmax()
    if (weight := weights.item(heaviest) + _STRUGGLED * struggled) < DOUBTFUL:
        return None
    sentence, shortfall = sentences[heaviest].strip(), Shortfall(kinds[heaviest].argmax())
    cues = cues_in(sentence)
    if (weight := weight + support(shortfall, cues, is_all=len(sentences) == 1)) < DOUBTFUL:
        return None
    # The network alone may not fail a run, unless it stopped mid-task, which has no set words.
    is_backed = shortfall is Shortfall.PROMISE or is_telling(cues)
    if not (is_backed or is_telling(cues_in("\n".join(sentences)))):
        return Suspicion(sentence, shortfall) if weight >= SURE else None
    # A mere failure word beside a result is rule 7's, which knows no "in part".
    is_blemish = shortfall is Shortfall.IN_PART and (weight < SURE_IN_PART or is_keyword(cues))
    if is_blemish or weight < SURE:
        return Suspicion(sentence, shortfall)
    is_stated = shortfall is not Shortfall.NOT_DONE or not is_keyword(cues)
    return Suspicion(sentence, shortfall, is_sure=True, is_stated=is_stated)
