"""One day, job by job: what ran, and what is still to come."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta

from truecron.clock import MILLISECOND
from truecron.jobs.definition import Job
from truecron.jobs.schedule import schedule_of
from truecron.ledger import cursors, outlines, periods, tallies
from truecron.ledger.outlines import JobKey
from truecron.ledger.tallies import Bunch, Tally
from truecron.operations.abandoned import is_abandoned
from truecron.operations.context import Context
from truecron.operations.listing import next_runs
from truecron.operations.paging import Page, page_of
from truecron.reports.daily import day_bounds
from truecron.reports.daily.summary import true_status
from truecron.runs import Status

STEP = timedelta(minutes=15)
LANES_PER_PAGE = 40


@dataclass(frozen=True, slots=True)
class Lane:
    key: JobKey
    name: str
    source: str | None = None
    bunches: Sequence[Bunch] = ()
    coming: Sequence[datetime] = ()  # At most one slot for each step.


@dataclass(frozen=True, slots=True)
class Timeline:
    day: date
    since: datetime
    until: datetime
    tally: Tally
    lanes: Page[Lane]


def timeline(context: Context, day: date, now: datetime, page: int = 1) -> Timeline:
    """Jobs that failed that day come first."""
    db = context.db
    since, until = day_bounds(day, context.settings.zone)
    lanes, carried_over = {}, defaultdict(list)
    for origin in ("", *outlines.audited_origins(db)):
        ids = outlines.job_ids(db, origin)
        for run in outlines.latest_between(db, origin, ids, since, until).values():
            key = JobKey(run.job_id, origin)
            lanes[key] = Lane(key, run.job, run.source)
    tally = tallies.tally(db, since, until)
    for run in periods.stretches_across(db, since):
        tally.counts[true_status(run)] += 1
        key, label = JobKey(run.job_id, run.origin), run.label.status if run.label else None
        lanes.setdefault(key, Lane(key, run.job, run.source))
        began = run.created_at
        carried_over[key].append(
            Bunch(run.status, False, label, 1, run.id, began, began, run.last_slot)
        )
    due = _scheduled(context) if now < until else {}
    lanes |= {key: Lane(key, job.name) for key, job in due.items()}
    failed = tallies.jobs_that_failed(db, since, until)
    ordered = sorted(lanes.values(), key=lambda lane: (lane.key not in failed, lane.name.lower()))
    shown = page_of(ordered, page, LANES_PER_PAGE)
    filled = [
        replace(
            lane,
            bunches=carried_over[lane.key] + _bunches(context, lane.key, since, until),
            coming=_coming(context, due[lane.key], since, until) if lane.key in due else (),
        )
        for lane in shown.items
    ]
    return Timeline(day, since, until, tally, replace(shown, items=filled))


def _bunches(context: Context, job: JobKey, since: datetime, until: datetime) -> list[Bunch]:
    return [
        replace(bunch, status=Status.LOST)
        if bunch.status is Status.RUNNING and is_abandoned(context.db, bunch.run_id)
        else bunch
        for bunch in tallies.bunches(context.db, job, since, until, STEP)
    ]


def _scheduled(context: Context) -> dict[JobKey, Job]:
    paused = cursors.pauses(context.db)
    return {
        JobKey(key): job
        for key, job in context.jobs.jobs.items()
        if job.enabled and key not in paused and schedule_of(job, context.settings).kind != "manual"
    }


def _coming(context: Context, job: Job, since: datetime, until: datetime) -> list[datetime]:
    schedule = schedule_of(job, context.settings)
    slots: list[datetime] = []
    # Any slot of an interval can stand in for its anchor.
    for anchor in next_runs(context, job, 1):
        slots = [anchor] if since <= anchor < until else []
        free_from = anchor + STEP if slots else max(anchor, since)
        following = schedule.slots_after(free_from - MILLISECOND, anchor)
        while (slot := next(following, until)) < until:
            if slot < free_from:  # Leap, or a job of every second would be walked through.
                following = schedule.slots_after(free_from - MILLISECOND, anchor)
            else:
                slots.append(slot)
                free_from = slot + STEP
    return slots
