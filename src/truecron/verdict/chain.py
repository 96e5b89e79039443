"""The verdict chain. Rules run in series, and the first that answers wins."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from truecron.runs import Evidence, Status, Verdict
from truecron.verdict.case import Case, Rule, Undecided, read_together
from truecron.verdict.classic import judge_classic
from truecron.verdict.facts import hard_failure, lifecycle
from truecron.verdict.rules import keywords, proof, stated_outcome, strong_success
from truecron.verdict.trace import trace
from truecron.verdict.wording import as_quote, as_reason

RuleSet = Literal["default", "classic"]

CHAIN: tuple[Rule, ...] = (
    lifecycle,  # Not ended: running, or lost.
    hard_failure,  # A timeout, a bad exit, an error, a failed check, the failure marker.
    trace,  # An empty, cut-off or malformed reply; success though every tool call failed.
    proof,  # The checks pass, or a command exits 0: verified.
    stated_outcome,  # The reply says that its task was not done, only promises it, or asks.
    strong_success,  # A clean end after much work. Overrides only the rule below.
    keywords,  # Failure words that are not negated, repaired, quoted or about something else.
)
_NO_ANSWER = Verdict(Status.OK, "default", "it ended cleanly and nothing speaks against it")


@dataclass(frozen=True, slots=True)
class Step:
    number: int
    rule: str
    finding: str
    decided: bool


def judge(evidence: Evidence, rules: RuleSet = "default") -> Verdict:
    if rules == "classic":
        return judge_classic(evidence)
    return _verdict(Case(evidence))


def judge_all(batch: Iterable[Evidence], rules: RuleSet = "default") -> list[Verdict]:
    """What `judge` gives for each, in less time."""
    if rules == "classic":
        return list(map(judge_classic, batch))
    cases = list(map(Case, batch))
    read_together(cases)
    return list(map(_verdict, cases))


def _verdict(case: Case) -> Verdict:
    verdict, doubt = _NO_ANSWER, None
    for answer in _answers(case):
        if isinstance(answer, Verdict):
            verdict = answer
        elif answer.doubtful and not doubt:
            doubt = answer
    if doubt and verdict.status.is_good:
        reason = f"{verdict.reason}, but {doubt.finding}"
        if verdict is _NO_ANSWER:
            reason = doubt.finding
        verdict = replace(verdict, reason=reason, quote=verdict.quote or doubt.quote, review=True)
    if verdict.status is Status.OK:
        verdict = _shaded(verdict, case)
    if verdict is _NO_ANSWER:
        return verdict
    reason, quote = as_reason(verdict.reason), as_quote(verdict.quote)
    return Verdict(verdict.status, verdict.rule, reason, quote, verdict.verified, verdict.review)


def explain(evidence: Evidence) -> list[Step]:
    """What each rule found, up to the one that answered."""
    steps = []
    for number, (rule, answer) in enumerate(zip(CHAIN, _answers(Case(evidence)), strict=False), 1):
        finding = answer.reason if isinstance(answer, Verdict) else answer.finding
        steps.append(Step(number, rule.__name__, as_reason(finding), isinstance(answer, Verdict)))
    if not steps[-1].decided:
        steps.append(Step(len(CHAIN) + 1, _NO_ANSWER.rule, _NO_ANSWER.reason, decided=True))
    return steps


def _answers(case: Case) -> Iterator[Verdict | Undecided]:
    for rule in CHAIN:
        yield (answer := rule(case))
        if isinstance(answer, Verdict):
            return


def _shaded(ok: Verdict, case: Case) -> Verdict:
    """An `ok` may yet be degraded or quiet."""
    evidence = case.evidence
    if evidence.kind == "message":
        return ok
    if evidence.declared == "partial":
        partly = "the work was declared done only in part"
        return _degraded(ok, f"{partly}; {evidence.healed}" if evidence.healed else partly)
    if evidence.healed:
        return _degraded(ok, evidence.healed)
    if evidence.gate_closed:
        return replace(ok, status=Status.QUIET)
    if evidence.declared == "quiet" or case.silent_token:
        quote = ok.quote or case.silent_token
        return replace(ok, status=Status.QUIET, reason=_quietly(ok), quote=quote)
    if evidence.kind == "command" and not case.message and not evidence.truncated:
        return replace(ok, status=Status.QUIET, reason=f"{ok.reason} and it printed nothing")
    return ok


def _degraded(ok: Verdict, reason: str) -> Verdict:
    """A quote is read as the end of the reason, so it keeps the words that it belongs to."""
    reason = f"{reason}; in the end, {ok.reason}" if ok.quote else reason
    return replace(ok, status=Status.DEGRADED, reason=reason)


def _quietly(ok: Verdict) -> str:
    return f"nothing to report; {ok.reason}" if ok.review or ok.verified else "nothing to report"
