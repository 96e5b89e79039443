"""Fetching a period's runs from the ledger."""

from dataclasses import replace
from datetime import datetime

from truecron.clock import MILLISECOND
from truecron.jobs.definition import Job
from truecron.jobs.schedule import schedule_of
from truecron.ledger import history, periods
from truecron.ledger.database import Database
from truecron.runs import Run
from truecron.settings import Settings


def gather_runs(
    db: Database, settings: Settings, since: datetime, until: datetime, job_id: str | None = None
) -> list[Run]:
    """A stretch of missed or paused slots is cut to the period, so each day shows its share."""
    runs = [run for run in periods.stretches_across(db, since) if job_id in (None, run.job_id)]
    runs += history.runs_between(db, since, until, job_id)
    shares = (_share(db, settings, run, since, until) for run in runs)
    return [share for share in shares if share]


def _share(
    db: Database, settings: Settings, run: Run, since: datetime, until: datetime
) -> Run | None:
    first, last = run.created_at, run.last_slot
    if last is None or (since <= first and last < until):
        return run
    snapshot = history.definition_of(db, run.id)
    if snapshot is None:  # An audited stretch has no schedule to be cut by.
        return run if since <= first else None
    schedule = schedule_of(Job.model_validate_json(snapshot), settings)
    # Any slot of an interval can stand in for its anchor.
    start = first if since <= first else schedule.next_after(since - MILLISECOND, first)
    end = min(last, until - MILLISECOND)
    if start is None or start > end:
        return None
    slots, last = 1, start
    for slot in schedule.slots_after(start, first):
        if slot > end:
            break
        slots, last = slots + 1, slot
    verdict = replace(run.verdict, reason=f"{run.verdict.reason}; {slots} of them in this period")
    return replace(
        run, verdict=verdict, created_at=start, scheduled_at=start, last_slot=last, slots=slots
    )
