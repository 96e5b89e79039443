"""What a reply says of its own task, when that is anything but "done"."""

import re
from dataclasses import dataclass

from truecron.runs import Status
from truecron.verdict.markers import FAILURE_MARKER
from truecron.verdict.prose.network import Shortfall, Weighed, trained
from truecron.verdict.prose.sentences import split_sentences
from truecron.verdict.prose.vocabulary import Cue, find_cues

# What the heaviest sentence must weigh. A blemish on good work is more often forgiven.
SURE, SURE_IN_PART, DOUBTFUL = 0.9, 1.5, -0.5
# Added when most tool calls failed, or the last one did.
_STRUGGLED = 1.2
# Taken off when the vocabularies do not bear the network out, and just before a repair.
_UNSUPPORTED, _BEFORE_A_REPAIR = 1, 2
_RULED_OUT = float("-inf")
_REPORT = 700  # In characters.
_REPAIR = re.compile(r"❌\W{0,3}(?:→|->|=>|➡|➜)\W{0,3}✅")

_SAYS = {
    Shortfall.NOT_DONE: "says the task was not done",
    Shortfall.IN_PART: "says the task was done only in part",
    Shortfall.PROMISE: "is incomplete, and only promises the work",
    Shortfall.QUESTION: "asks a user who is not there",
    Shortfall.CHAT: "talks about the job in place of doing it",
}
_KEYWORDS: frozenset[Cue] = frozenset({"failed", "trouble", "dump", "cross"})
_CAUSES_AND_COSTS: frozenset[Cue] = frozenset(
    {"admission", "unable", "blocker", "lack", "absent", "balks", "undone", "partly", "so"}
)
_DENIALS: frozenset[Cue] = frozenset({"no", "not", "nay", "zero", "regret"})
_EVASIONS: frozenset[Cue] = frozenset(
    {"promise", "intent", "pending", "ask", "question", "chat", "pointer", "invented"}
)
_TELLING = _KEYWORDS | _CAUSES_AND_COSTS | _DENIALS | _EVASIONS
_OWN_WORK: frozenset[Cue] = frozenset({"self", "means", "status", "output", "reach"})
_RESULTS: frozenset[Cue] = frozenset({"done", "repaired", "calm", "survey"})


@dataclass(frozen=True, slots=True)
class Suspicion:
    """The sentence that most sounds like the run's own shortfall."""

    sentence: str
    shortfall: Shortfall
    is_sure: bool
    is_stated: bool  # Sure, and said of its own work: more than a failure word.

    @property
    def status(self) -> Status:
        return Status.DEGRADED if self.shortfall is Shortfall.IN_PART else Status.FAILED

    @property
    def says(self) -> str:
        return _SAYS[self.shortfall]


def suspect(text: str, truncated: bool = False, struggled: bool = False) -> Suspicion | None:
    sentences = split_sentences(text)
    if FAILURE_MARKER in text:  # Rule 2 has found that it is only spoken of.
        sentences = [sentence for sentence in sentences if FAILURE_MARKER not in sentence]
    if not sentences:
        return None
    weights, kinds = _weighed(text, sentences, truncated)
    heaviest = weights.argmax()
    if (weight := weights.item(heaviest) + _STRUGGLED * struggled) < DOUBTFUL:
        return None
    sentence, shortfall = sentences[heaviest].strip(), Shortfall(kinds[heaviest].argmax())
    cues = set(find_cues(sentence).cues)
    if (weight := weight - _UNSUPPORTED * _is_unsupported(shortfall, cues)) < DOUBTFUL:
        return None
    is_sure = weight >= (SURE_IN_PART if shortfall is Shortfall.IN_PART else SURE)
    is_keyword = shortfall is Shortfall.NOT_DONE and _is_keyword(cues)
    return Suspicion(sentence, shortfall, is_sure, is_stated=is_sure and not is_keyword)


def is_bare_promise(text: str) -> bool:
    found = suspect(text) if len(text) <= _REPORT else None
    return found is not None and found.is_sure and found.shortfall is Shortfall.PROMISE


def shows_result(text: str) -> bool:
    has_substance = len(text) > _REPORT or not _RESULTS.isdisjoint(find_cues(text).cues)
    return has_substance and not suspect(text)


def _weighed(text: str, sentences: list[str], truncated: bool) -> Weighed:
    weights, kinds = weighed = trained().weigh(sentences)
    if _REPAIR.search(text):
        for at in (at for at, sentence in enumerate(sentences) if _REPAIR.search(sentence)):
            weights[max(at - 2, 0) : at] -= _BEFORE_A_REPAIR
            weights[at] = _RULED_OUT
    # Stores cut long replies, and not all of them say so. What was promised may have followed.
    if truncated or (len(text) > _REPORT and text.endswith(("…", "..."))):
        weights[kinds.argmax(1) == Shortfall.PROMISE] = _RULED_OUT
    return weighed


def _is_unsupported(shortfall: Shortfall, cues: set[Cue]) -> bool:
    """It has no telling phrase of any language, or is a promise for another day."""
    return _TELLING.isdisjoint(cues) or (shortfall is Shortfall.PROMISE and "later" in cues)


def _is_keyword(cues: set[Cue]) -> bool:
    """It has a failure word, and does not say what failed, or why."""
    if "failed" in cues and not _OWN_WORK.isdisjoint(cues):
        return False
    return not _KEYWORDS.isdisjoint(cues) and _CAUSES_AND_COSTS.isdisjoint(cues)
