"""Jobs with where they stand, and pausing them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import partial
from itertools import islice
from typing import Any

from truecron import clock
from truecron.jobs.definition import Job
from truecron.jobs.schedule import schedule_of
from truecron.ledger import cursors, heartbeats, history, outbox
from truecron.ledger.cursors import Cursor
from truecron.operations.abandoned import as_it_stands
from truecron.operations.context import Context
from truecron.runs import Run
from truecron.scheduler.in_force import UNPUBLISHED
from truecron.scheduler.tracking import resume_job, wanted_cursor

_SCHEDULER_TROUBLE = {
    "never": "No scheduler is running, so nothing runs on time. Start one with `truecron serve`.",
    "stopped": "No scheduler is running: it was stopped. Start it with `truecron serve`.",
    "dead": "No scheduler is running: it died. Start it with `truecron serve`.",
    "stalled": "The scheduler has stalled. Restart it.",
}


@dataclass(frozen=True, slots=True)
class JobState:
    job: Job
    zone: tzinfo
    paused: bool
    next_run_at: datetime | None
    last_run: Run | None

    def to_json(self) -> dict[str, Any]:
        last = self.last_run
        return {
            "name": self.job.name,
            "id": self.job.id,
            "schedule": self.job.schedule,
            "timezone": str(self.zone),
            "after": list(self.job.after),
            "enabled": self.job.enabled,
            "paused": self.paused,
            "next_run_at": clock.iso(self.next_run_at, self.zone),
            "last_run_id": last and last.id,
            "last_run_at": last and clock.iso(last.started_at or last.created_at, self.zone),
            "last_status": last and last.status.value,
            "last_verified": last and last.verdict.verified,
            "last_label": last and last.label and last.label.status.value,
        }


def list_jobs(context: Context) -> list[JobState]:
    held = cursors.every_cursor(context.db)
    return _states(context, context.jobs.jobs.values(), held.get)


def job_states(context: Context, jobs: Sequence[Job]) -> list[JobState]:
    """What `list` shows, for only these jobs."""
    return _states(context, jobs, partial(cursors.cursor_of, context.db))


def next_runs(context: Context, job: Job, count: int) -> list[datetime]:
    return _coming(context, job, cursors.cursor_of(context.db, job.id), clock.now(), count)


def standing_warnings(context: Context) -> list[str]:
    """What anyone who looks at their jobs should know, in case no channel could tell them."""
    problems = (*context.settings.problems, *context.jobs.problems)
    warnings = [str(p) for p in problems if p.severity == "error" or p is UNPUBLISHED]
    state = heartbeats.health(context.db, clock.now()).state
    if context.jobs.jobs and state in _SCHEDULER_TROUBLE:
        warnings.append(_SCHEDULER_TROUBLE[state])
    if stuck := [entry for entry in outbox.undelivered(context.db) if entry.error]:
        warnings.append(
            f"{len(stuck)} message(s) could not be delivered; to {stuck[-1].channel}: "
            f"{stuck[-1].error}. See `truecron outbox`."
        )
    return warnings


def pause(context: Context, name: str) -> bool:
    """False if it was paused before. A run under way goes on."""
    job = context.jobs.find(name)
    with context.db.transaction():
        changed = cursors.pause(context.db, job.id, clock.now())
    context.ring()
    return changed


def resume(context: Context, name: str) -> bool:
    """False if it was not paused. The slots of the pause are recorded as skipped, not run."""
    job = context.jobs.find(name)
    with context.db.transaction():
        changed = resume_job(context.db, job, schedule_of(job, context.settings), clock.now())
    context.ring()
    return changed


def _states(
    context: Context, jobs: Iterable[Job], cursor_of: Callable[[str], Cursor | None]
) -> list[JobState]:
    now, db = clock.now(), context.db
    paused, states = cursors.pauses(db), []
    for job in jobs:
        coming = [] if job.id in paused else _coming(context, job, cursor_of(job.id), now, 1)
        zone, last = schedule_of(job, context.settings).zone, history.last_run(db, job.id)
        last = last and as_it_stands(db, last)
        states.append(JobState(job, zone, job.id in paused, coming[0] if coming else None, last))
    return states


def _coming(
    context: Context, job: Job, held: Cursor | None, now: datetime, count: int
) -> list[datetime]:
    schedule = schedule_of(job, context.settings)
    cursor = wanted_cursor(job, schedule, held, now, context.jobs.saved_at)
    if cursor is None:
        return []
    return list(islice(schedule.slots_after(max(now, cursor.position), cursor.anchor), count))
