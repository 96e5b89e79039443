"""What the vocabularies make of the sentence that the network chose."""

from truecron.verdict.prose.network import Shortfall
from truecron.verdict.prose.vocabulary import Cue, find_cues

_KEYWORDS: frozenset[Cue] = frozenset({"failed", "trouble", "dump", "cross"})
_CAUSES_AND_COSTS: frozenset[Cue] = frozenset(
    {"admission", "unable", "blocker", "lack", "absent", "balks", "undone", "partly", "so"}
)
_DENIALS: frozenset[Cue] = frozenset({"no", "not", "nay", "zero"})
_EVASIONS: frozenset[Cue] = frozenset(
    {"promise", "intent", "pending", "ask", "question", "chat", "pointer", "invented", "regret"}
)
_TELLING = _KEYWORDS | _CAUSES_AND_COSTS | _DENIALS | _EVASIONS
_OWN_WORK: frozenset[Cue] = frozenset({"self", "means", "status", "output", "reach"})
_BLUNT = _KEYWORDS | {"promise"}
_UNQUALIFIED = _BLUNT | _OWN_WORK | {"stop", "colon", "mention"}
_RESULTS: frozenset[Cue] = frozenset({"done", "repaired", "calm", "survey"})
_EXCUSES = _DENIALS | {"repaired", "workaround", "harmless", "if", "quote", "survey", "topic"}
_BORNE_OUT, _NOT_BORNE_OUT = 1.2, -0.5


def cues_in(text: str) -> set[Cue]:
    return set(find_cues(text).cues)


def support(shortfall: Shortfall, cues: set[Cue], is_all: bool) -> float:
    """What to add to the sentence's weight. `is_all` if the reply has no other."""
    if shortfall is Shortfall.PROMISE and "later" in cues:
        return -_BORNE_OUT
    if (is_all or "dump" in cues) and cues <= _UNQUALIFIED and not _BLUNT.isdisjoint(cues):
        return _BORNE_OUT
    return 0 if is_telling(cues) else _NOT_BORNE_OUT


def is_telling(cues: set[Cue]) -> bool:
    return not _TELLING.isdisjoint(cues)


def is_keyword(cues: set[Cue]) -> bool:
    """It has a failure word, and does not say what failed, or why."""
    if "failed" in cues and not _OWN_WORK.isdisjoint(cues):
        return False
    return not _KEYWORDS.isdisjoint(cues) and _CAUSES_AND_COSTS.isdisjoint(cues)


def stray_keyword(sentences: list[str]) -> str:
    """The first with a failure word, if nothing in any of them explains it away."""
    cues = [cues_in(sentence) for sentence in sentences]
    if not all(map(_EXCUSES.isdisjoint, cues)):
        return ""
    return next((it for it, found in zip(sentences, cues, strict=True) if found & _KEYWORDS), "")


def claims_result(cues: set[Cue]) -> bool:
    return not _RESULTS.isdisjoint(cues)


def takes_back(after_a_repair: str) -> bool:
    cues = cues_in(after_a_repair)
    return "admission" in cues or ("but" in cues and not cues.isdisjoint(("unable", "failed")))
