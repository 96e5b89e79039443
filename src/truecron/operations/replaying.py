"""Judging stored evidence again. Nothing in the ledger changes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, tzinfo
from typing import Any, Literal

from truecron.clock import iso
from truecron.execution.attempt import STDERR_KEPT
from truecron.execution.checks import check_output, checked_text
from truecron.jobs.definition import Expectation, Job
from truecron.ledger import periods
from truecron.operations.context import Context
from truecron.operations.history import job_id_of
from truecron.processes.capture import without_cut_notices
from truecron.processes.spawning import OUTPUT_LIMIT
from truecron.reports.daily.summary import is_misjudged, same_outcome, was_judged
from truecron.runs import Attempt, CheckResult, Evidence, Rule, Run, Status, Verdict
from truecron.verdict.chain import RuleSet, judge

Effect = Literal["turns right", "turns wrong", "stays right", "stays wrong"]


@dataclass(frozen=True, slots=True)
class Change:
    run: Run
    verdict: Verdict  # The one it would get.

    @property
    def effect(self) -> Effect | None:
        """How the change stands against the run's label."""
        if self.run.label is None:
            return None
        if same_outcome(self.verdict.status, self.run.label.status):
            return "turns right" if is_misjudged(self.run) else "stays right"
        return "stays wrong" if is_misjudged(self.run) else "turns wrong"

    def to_json(self, zone: tzinfo) -> dict[str, Any]:
        return {
            "id": self.run.id,
            "job": self.run.job,
            "at": iso(self.run.created_at, zone),
            "before": self.run.verdict.to_json(),
            "after": self.verdict.to_json(),
            "label": self.run.label and self.run.label.status.value,
            "effect": self.effect,
        }


@dataclass
class Replay:
    replayed: int = 0
    labelled: int = 0
    wrong: int = 0  # Labelled runs that the new verdicts get wrong, changed or not.
    changes: list[Change] = field(default_factory=list)
    untried: Counter[tuple[str, str]] = field(default_factory=Counter)  # Runs, by job and cause.

    @property
    def notes(self) -> list[str]:
        return [
            f"{job}: new patterns could not be tried on {count} run(s), as {cause}"
            for (job, cause), count in self.untried.items()
        ]

    def add(self, run: Run, verdict: Verdict) -> None:
        self.replayed += 1
        if run.label:
            self.labelled += 1
            self.wrong += not same_outcome(verdict.status, run.label.status)
        if verdict.status is not run.status:
            self.changes.append(Change(run, verdict))

    def turning(self, effect: Effect) -> int:
        return sum(change.effect == effect for change in self.changes)

    def to_json(self, zone: tzinfo) -> dict[str, Any]:
        return {
            "replayed": self.replayed,
            "labelled": self.labelled,
            "turn_right": self.turning("turns right"),
            "turn_wrong": self.turning("turns wrong"),
            "wrong": self.wrong,
            "notes": self.notes,
            "changes": [change.to_json(zone) for change in self.changes],
        }


def replay_runs(
    context: Context,
    since: datetime,
    until: datetime,
    job: str | None = None,
    rules: RuleSet = "default",
) -> Replay:
    """What today's rules and each job's present output patterns would make of past runs."""
    replay, jobs = Replay(), context.jobs
    job_id = job and job_id_of(context, job)
    if job and job_id in jobs.invalid_ids:
        jobs.find(job)  # Raises, with what is wrong.
    for page in periods.pages_of_runs(context.db, since, until, job_id):
        snapshots = periods.snapshots_of(context.db, page)
        for run in filter(_rests_on_evidence, page):
            snapshot, present = snapshots.get(run.id), jobs.jobs.get(run.job_id)
            versions = (
                (Job.model_validate_json(snapshot), present) if snapshot and present else None
            )
            if snapshot and run.job_id in jobs.invalid_ids:
                replay.untried[run.job, "the job is not valid; see `truecron check`"] += 1
            verdict, is_sure = _judged_again(run, versions, rules)
            if not is_sure:
                replay.untried[run.job, "only part of the output was stored"] += 1
            # A pattern that was not tried may have failed it.
            replay.add(run, verdict if is_sure or verdict.status.is_failure else run.verdict)
    return replay


def _judged_again(
    run: Run, versions: tuple[Job, Job] | None, rules: RuleSet
) -> tuple[Verdict, bool]:
    """The verdict, and whether every pattern could be tried. A good attempt needs no other."""
    is_sure = True
    for attempt in run.attempts:
        evidence = attempt.evidence
        if versions:
            evidence, all_tried = _with_present_patterns(attempt, *versions)
            is_sure &= all_tried
        if (verdict := judge(evidence, rules)).status.is_good:
            break
    return verdict, is_sure


def _rests_on_evidence(run: Run) -> bool:
    """No change of rules can undo an owner's death, or a verdict given outside the chain."""
    beyond_rules = run.status is Status.LOST or run.verdict.rule in tuple(Rule)
    return was_judged(run) and bool(run.attempts) and not beyond_rules


def _with_present_patterns(attempt: Attempt, former: Job, present: Job) -> tuple[Evidence, bool]:
    """Only new patterns are tried. The files and servers of other checks have moved on."""
    evidence, then, now = attempt.evidence, _expected(former, attempt), _expected(present, attempt)
    if now and evidence.kind == "command":  # Its checks are run whatever it prints.
        evidence = replace(evidence, gate_closed=False)
    if then == now or evidence.gate_closed or evidence.kind == "message":
        return evidence, True
    recorded = zip(then, evidence.checks, strict=False)
    kept = [check for each, check in recorded if each in now or not _is_pattern(each)]
    tried = [_tried(each, evidence) for each in now if _is_pattern(each) and each not in then]
    return replace(evidence, checks=(*kept, *filter(None, tried))), all(tried)


def _tried(pattern: Expectation, evidence: Evidence) -> CheckResult | None:
    """None if a match may lie in what was not stored."""
    result = check_output(pattern, without_cut_notices(checked_text(pattern, evidence)))
    has_matched = result.passed == (pattern.output is not None)
    is_cut = evidence.truncated or len(evidence.stdout) > OUTPUT_LIMIT
    if pattern.not_output is not None and evidence.kind == "command":
        is_cut |= len(evidence.stderr) >= STDERR_KEPT
    return result if has_matched or not is_cut else None


def _expected(job: Job, attempt: Attempt) -> Sequence[Expectation]:
    return job.fallback_expect if attempt.kind == "fallback" else job.expect


def _is_pattern(expected: Expectation) -> bool:
    return (expected.output, expected.not_output) != (None, None)
