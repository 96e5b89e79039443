"""Keeping the cursors in step with the job definitions."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from truecron.clock import EPOCH
from truecron.jobs.definition import Job
from truecron.jobs.loading import JobSet
from truecron.jobs.schedule import Schedule, schedule_of
from truecron.ledger import cursors, history, recording
from truecron.ledger.cursors import Cursor
from truecron.ledger.database import Database
from truecron.runner.claims import new_run
from truecron.runs import Message, Rule, Run, Status, Verdict
from truecron.scheduler.catch_up import Stretch, stretch
from truecron.settings import Settings

# A cursor this far ahead was set by a clock that was wrong, and would silence its job.
WRONG_CLOCK = timedelta(hours=3)


def wanted_cursor(
    job: Job, schedule: Schedule, held: Cursor | None, now: datetime, saved_at: datetime | None
) -> Cursor | None:
    """The cursor that the job should have: the one it holds, a new one, or none."""
    if not job.enabled or (schedule.kind == "manual" and not job.after):
        return None
    if held and held.schedule == schedule.identity and held.position <= now + WRONG_CLOCK:
        return held
    if schedule.kind == "at":
        # Its one slot is accounted for even if that has passed.
        return Cursor(schedule.identity, min(now, saved_at or now), EPOCH)
    return Cursor(schedule.identity, now, now)


@dataclass(frozen=True, slots=True)
class Tracked:
    cursors: dict[str, Cursor]
    untold: list[Message]  # About missed slots, with no channel to go to.


def track_jobs(db: Database, jobs: JobSet, settings: Settings, now: datetime) -> Tracked:
    return _track(db, jobs.jobs.values(), cursors.every_cursor(db), jobs, settings, now)


def track_job(db: Database, job_id: str, jobs: JobSet, settings: Settings, now: datetime) -> None:
    job, held = jobs.jobs.get(job_id), cursors.cursor_of(db, job_id)
    _track(db, [job] if job else [], {job_id: held} if held else {}, jobs, settings, now)
    if job is None and job_id not in jobs.invalid_ids:
        cursors.unpause(db, job_id)


def _track(
    db: Database,
    among: Iterable[Job],
    held: Mapping[str, Cursor],
    jobs: JobSet,
    settings: Settings,
    now: datetime,
) -> Tracked:
    wanted, definitions = {}, {}
    for job in among:
        schedule, old = schedule_of(job, settings), held.get(job.id)
        if cursor := wanted_cursor(job, schedule, old, now, jobs.saved_at):
            if old and cursor is not old and _has_had_its_one_slot(db, job, old, settings):
                cursor = Cursor(schedule.identity, now, now)
            wanted[job.id] = cursor
            if cursor is not old:
                definitions[job.id] = job.model_copy(
                    update={"timezone": str(schedule.zone)}
                ).snapshot()
    # A broken job keeps its cursor, so that what it misses is on record once it is mended.
    dropped = set() if jobs.damaged else held.keys() - wanted.keys() - jobs.invalid_ids
    given_up = {key: held[key] for key in dropped | (held.keys() & definitions.keys())}
    untold = _account_for(db, given_up, jobs, settings, now) if given_up else []
    cursors.retire(db, given_up)
    cursors.place(db, {key: wanted[key] for key in definitions}, definitions)
    cursors.drop(db, dropped)
    return Tracked(wanted, untold)


def _has_had_its_one_slot(db: Database, job: Job, held: Cursor, settings: Settings) -> bool:
    """Another time zone moves the slot of a one-off job, and must not bring it back."""
    if schedule_of(job, settings).kind != "at" or not (was := cursors.definition_of(db, job.id)):
        return False
    former = Job.model_validate_json(was)
    is_spent = schedule_of(former, settings).next_after(held.position, held.anchor) is None
    return former.schedule == job.schedule and is_spent


def _account_for(
    db: Database, given_up: Mapping[str, Cursor], jobs: JobSet, settings: Settings, now: datetime
) -> list[Message]:
    """Record the slots that these cursors had not got to when their jobs were changed."""
    paused, missed = cursors.pauses(db), []
    for key, cursor in given_up.items():
        if not (definition := cursors.definition_of(db, key)):
            continue
        was, changed_at = Job.model_validate_json(definition), min(now, jobs.saved_at or now)
        if job := jobs.jobs.get(key):
            timing = was.model_dump(include={"schedule", "anchor", "timezone"})
            was = job.model_copy(update=timing)
        schedule = schedule_of(was, settings)
        if passed := unrecorded_stretch(db, key, schedule, cursor, changed_at):
            reason = f"{passed} passed with no run before the job was changed or removed"
            verdict = (
                _paused(passed) if key in paused else Verdict(Status.MISSED, Rule.CATCH_UP, reason)
            )
            if (record := record_stretch(db, was, passed, verdict, now)) and key not in paused:
                missed.append(record)
    if not missed:
        return []
    from truecron.scheduler.notices import announce_missed

    return announce_missed(db, settings, now, missed, (), None)


def resume_job(db: Database, job: Job, schedule: Schedule, now: datetime) -> bool:
    """Lift the pause, with one record for the slots that it covered."""
    if not cursors.unpause(db, job.id):
        return False
    cursor = cursors.cursor_of(db, job.id)
    if cursor and cursor.schedule == schedule.identity and cursor.position < now:
        if passed := unrecorded_stretch(db, job.id, schedule, cursor, now):
            record_stretch(db, job, passed, _paused(passed), now)
        cursors.advance(db, job.id, cursor, now)
    return True


def _paused(slots: Stretch) -> Verdict:
    return Verdict(Status.SKIPPED, Rule.PAUSED, f"the job was paused for {slots}")


def unrecorded_stretch(
    db: Database, job_id: str, schedule: Schedule, cursor: Cursor, until: datetime
) -> Stretch | None:
    """It begins past any slots that have a record, as they do once the clock was set back."""
    for slot in schedule.slots_after(cursor.position, cursor.anchor):
        if slot > until or not history.has_slot(db, job_id, slot):
            break
        cursor = replace(cursor, position=slot)
    return stretch(schedule, cursor, until)


def record_stretch(
    db: Database, job: Job, slots: Stretch, verdict: Verdict, now: datetime
) -> Run | None:
    run = replace(
        new_run(job, "schedule", now, slots.first),
        verdict=verdict,
        ended_at=now,
        slots=slots.count,
        last_slot=slots.last,
    )
    return run if recording.add_run(db, run, definition=job.snapshot()) else None
