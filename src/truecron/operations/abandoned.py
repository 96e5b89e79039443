"""Runs whose process has died, while no scheduler is there to record it."""

from dataclasses import replace

from truecron import clock
from truecron.ledger import heartbeats, open_runs
from truecron.ledger.database import Database
from truecron.ledger.owners import has_died
from truecron.runs import Run, Status, Verdict

_LOST = Verdict(
    Status.LOST, "lifecycle", "its process died; the next `serve` or `run` records and reports that"
)


def as_it_stands(db: Database, run: Run) -> Run:
    """The run as a reader should see it. Nothing is written, and no process is touched."""
    if run.ended_at or not is_abandoned(db, run.id):
        return run
    attempts = tuple(
        each
        if each.ended_at
        else replace(each, verdict=_LOST, evidence=replace(each.evidence, owner_dead=True))
        for each in run.attempts
    )
    return replace(run, verdict=_LOST, attempts=attempts)


def is_abandoned(db: Database, run_id: str) -> bool:
    held = open_runs.open_run(db, run_id)
    # A worker's run may yet go to another worker.
    if not held or not held.owner or held.ticket is not None or not has_died(db, held.owner):
        return False
    # Asked again, for its owner may have ended it just before leaving.
    is_still_held = open_runs.open_run(db, run_id) == held
    return is_still_held and heartbeats.health(db, clock.now()).state != "running"
