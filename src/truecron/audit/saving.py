"""Keeping a reading in the ledger: each run once, however often and by whomever it is read."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from truecron.audit.observed import AuditedRun, key_of
from truecron.audit.reading import Reading
from truecron.clock import MILLISECOND
from truecron.ledger import audited, recording
from truecron.ledger.database import Database
from truecron.redaction import Redactor
from truecron.runs import Diagnostic, Evidence, Run, Status
from truecron.verdict.chain import judge

# OpenClaw marks a job as running when it queues it, and stamps the entry with the real start.
_LONGEST_QUEUE = timedelta(hours=1)


@dataclass(frozen=True, slots=True)
class Saved:
    run: Run  # As it was just read, under the id that the ledger has for it.
    changed: bool


def save(db: Database, reading: Reading, redact: Redactor) -> list[Saved]:
    """One result for each run read, in order, then one for each open run that has vanished."""
    with db.transaction():
        known = [audited.find(db, each.keys) for each in reading.runs]
        still_there = {run.id for run in known if run}
        vanished = [
            run
            for run in audited.open_runs(db, reading.home.origin)
            if run.id not in still_there and reading.scope.has_start(run.created_at)
        ]
        results = [
            _save_run(db, each, before or _claim(vanished, each.run), redact)
            for each, before in zip(reading.runs, known, strict=True)
        ]
        for run in (_judged_by_stillness(run, reading.scope.now) for run in vanished):
            if run.ended_at:
                results.append(Saved(run, recording.finish_run(db, run, None)))
        return results


def _save_run(db: Database, read: AuditedRun, before: Run | None, redact: Redactor) -> Saved:
    run = _redacted(read.run, redact)
    if before and before.status is Status.LOST and run.status not in (Status.LOST, Status.RUNNING):
        # It was taken for lost and has ended after all. An ended run is never rewritten.
        audited.unlink(db, before.id)
        run, before = replace(run, id=key_of(run.origin, before.id)), None
    if before is None:
        saved = Saved(run, recording.add_run(db, run))
    else:
        run = replace(run, id=before.id)
        has_just_ended = run.ended_at is not None and recording.finish_run(db, run, None)
        saved = Saved(run, has_just_ended)
    audited.link(db, read.keys, run.id)
    audited.note_deliveries(db, run)
    return saved


def _claim(vanished: list[Run], run: Run) -> Run | None:
    """The open run that this one is, though the other program now dates it differently."""
    for earlier in vanished:
        waited = run.created_at - earlier.created_at
        if earlier.job_id == run.job_id and timedelta() <= waited <= _LONGEST_QUEUE:
            vanished.remove(earlier)
            return earlier
    return None


def _judged_by_stillness(run: Run, now: datetime) -> Run:
    attempt = run.attempts[-1]
    still_ms = (now - run.created_at) // MILLISECOND
    evidence = replace(attempt.evidence, owner_dead=None, still_ms=still_ms)
    if (verdict := judge(evidence)).status is Status.RUNNING:
        return run
    attempt = replace(attempt, ended_at=now, verdict=verdict, evidence=evidence)
    return replace(run, verdict=verdict, ended_at=now, attempts=(attempt,))


def _redacted(run: Run, redact: Redactor) -> Run:
    attempts = []
    for attempt in run.attempts:
        evidence = Evidence.from_json(redact.within(attempt.evidence.to_json()))
        verdict, turn = attempt.verdict, attempt.turn
        if evidence != attempt.evidence:
            verdict = judge(evidence)  # A quote may have cut a secret in two.
        if turn:
            noted = (Diagnostic(d.source, d.severity, redact(d.message)) for d in turn.diagnostics)
            turn = replace(turn, diagnostics=tuple(noted))
        attempts.append(replace(attempt, verdict=verdict, evidence=evidence, turn=turn))
    verdict = attempts[-1].verdict if attempts else run.verdict
    verdict = replace(verdict, reason=redact(verdict.reason))
    deliveries = tuple(
        replace(each, channel=redact(each.channel), error=each.error and redact(each.error))
        for each in run.deliveries
    )
    return replace(
        run,
        verdict=verdict,
        output=redact(run.output),
        attempts=tuple(attempts),
        deliveries=deliveries,
    )
