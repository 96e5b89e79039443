"""Labelled cases, and the counts of what a rule set made of them."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from training.examples import corpus
from truecron.runs import Evidence, Status
from truecron.verdict.chain import RuleSet, judge
from truecron.verdict.parsing import evidence_from

CASES = Path(__file__).with_name("cases.jsonl")
# The network learns from these, so they only guard against regressions.
PRACTICE = Path(__file__).with_name("practice.jsonl")
_LABEL_GROUPS = {"failed": "failed", "degraded": "degraded", "ok": "good", "quiet": "good"}


@dataclass(frozen=True)
class Labelled:
    evidence: Evidence
    label: str
    lang: str
    kind: str

    @property
    def held_out(self) -> bool:
        """A third of the cases, chosen by id, are kept away from training and tuning."""
        return hashlib.sha256(str(self.evidence.id).encode()).digest()[0] % 3 == 0


@dataclass(frozen=True)
class Score:
    """By group of labels: `failed`, `degraded`, and `good` for ok and quiet."""

    total: Counter[str]
    flagged: Counter[str]

    def rate(self, group: str) -> float:
        return self.flagged[group] / self.total[group]

    def cell(self, group: str) -> str:
        if not self.total[group]:
            return "-"
        return f"{self.flagged[group]}/{self.total[group]} {self.rate(group):4.0%}"


def load(path: Path = CASES) -> list[Labelled]:
    """The cases that their scheduler did not record as errors, since those are no test."""
    documents = (json.loads(line) for line in path.read_text("utf-8-sig").split("\n") if line)
    cases = (
        Labelled(evidence_from(doc), doc["label"], doc.get("lang") or "-", doc.get("kind") or "-")
        for doc in documents
    )
    return [case for case in cases if case.evidence.recorded != "error"]


def set_aside() -> list[Labelled]:
    """The tenth of the corpus's jobs that the network never learns from."""
    return [
        Labelled(Evidence(reply=it.reply), it.label, it.lang, it.kind)
        for it in corpus()
        if it.set_aside
    ]


def score(cases: Iterable[Labelled], rules: RuleSet) -> Score:
    result = Score(Counter(), Counter())
    for case in cases:
        group = _LABEL_GROUPS[case.label]
        result.total[group] += 1
        status = judge(case.evidence, rules).status
        result.flagged[group] += status.is_failure or status is Status.DEGRADED
    return result
