"""Comparing the slots that a job's schedule gives with those that the ledger accounts for."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice, takewhile

from truecron.clock import MILLISECOND, local_time
from truecron.jobs.definition import Job
from truecron.jobs.schedule import Schedule, schedule_of
from truecron.ledger import cursors, periods
from truecron.ledger.cursors import Cursor
from truecron.operations.context import Context
from truecron.operations.verifying.findings import CrossCheck, Mismatch
from truecron.runs import Run
from truecron.scheduler.catch_up import COUNT_LIMIT
from truecron.scheduler.tracking import wanted_cursor

GRACE = timedelta(minutes=5)  # A slot this recent may still be waiting for the scheduler.
LONGEST_GAP = 100_000  # Slots without a record are counted no further than this.


@dataclass(frozen=True, slots=True)
class _Grid:
    """A schedule, pinned in time."""

    schedule: Schedule
    anchor: datetime

    def has(self, instant: datetime) -> bool:
        return self.schedule.next_after(instant - MILLISECOND, self.anchor) == instant

    def slots(self, after: datetime, until: datetime, limit: int) -> list[datetime]:
        ahead = self.schedule.slots_after(after, self.anchor)
        return list(islice(takewhile(lambda slot: slot <= until, ahead), limit))


class SlotWalk:
    """Follows one job's records in order. Each must begin at the slot after the one before.

    From the cursor's anchor on, the cursor's schedule says what was due. Before that only the
    runs' snapshots are left, so a gap shows only between two records of one schedule.
    """

    def __init__(
        self, context: Context, job_id: str, since: datetime, now: datetime, found: CrossCheck
    ) -> None:
        self._settings, self._found = context.settings, found
        self._name = job_id
        self._reached = since - MILLISECOND  # Every slot up to here has been compared.
        self._former: _Grid | None = None
        self._present: _Grid | None = None
        self._owed_until = now
        self._former_anchors = cursors.former_anchors(context.db, job_id)
        definition = cursors.definition_of(context.db, job_id)
        self._followed = Job.model_validate_json(definition) if definition else None
        if before := periods.slot_before(context.db, job_id, since):
            slot, snapshot = before
            self._former = _Grid(self._schedule(Job.model_validate_json(snapshot)), slot)
        job, cursor = context.jobs.jobs.get(job_id), cursors.cursor_of(context.db, job_id)
        if job:
            self._name = job.name
        if cursor:
            self._follow(context, job_id, cursor, now)
        wanted = job and wanted_cursor(job, self._schedule(job), cursor, now, None)
        if job_id in context.jobs.invalid_ids:
            found.unchecked.append(f"{self._name}: the job is not valid; see `truecron check`")
        elif wanted and wanted != cursor:
            found.unchecked.append(f"{self._name}: no scheduler has taken up its schedule yet")

    def _follow(self, context: Context, job_id: str, cursor: Cursor, now: datetime) -> None:
        """A job owes slots until it is changed, disabled or removed, and while it is invalid."""
        job, owed_until = context.jobs.jobs.get(job_id), now - GRACE
        if not (job and job.enabled and cursor.schedule == self._schedule(job).identity):
            job = self._followed or job
            if job_id not in context.jobs.invalid_ids:
                owed_until = min(owed_until, context.jobs.saved_at or now)
        if job and cursor.schedule == self._schedule(job).identity:
            self._name, self._present = job.name, _Grid(self._schedule(job), cursor.anchor)
            self._owed_until = min(cursor.position, now)
            if job_id not in cursors.pauses(context.db):
                self._owed_until = max(self._owed_until, owed_until)

    def see(self, run: Run, job: Job) -> None:
        self._name = run.job
        first, last = run.created_at, run.last_slot or run.created_at
        grid = self._grid_at(first, job)
        self._find_gap(grid, first - MILLISECOND)
        on_grid = grid is self._former or grid.has(first)
        due = on_grid + len(grid.slots(first, last, run.slots + LONGEST_GAP))
        # The scheduler stops counting a long stretch, and records "or more".
        recorded = max(due, run.slots) if run.slots == COUNT_LIMIT else run.slots
        self._found.due_slots += due
        self._found.recorded_slots += recorded
        if due != recorded:
            self._note(
                f"run {run.id[:8]} stands for {run.slots} slot(s) from {self._time(first)}, "
                f"where the schedule has {due}"
            )
        self._reached = max(self._reached, last)

    def finish(self) -> None:
        """Slots after the last record: its successors were deleted, or the scheduler is down."""
        if self._present:
            self._reached = max(self._reached, self._present.anchor)
            self._find_gap(self._present, self._owed_until)

    def _grid_at(self, slot: datetime, job: Job) -> _Grid:
        if self._present and slot > self._present.anchor:
            self._reached = max(self._reached, self._present.anchor)
            return self._present
        schedule, former = self._schedule(job), self._former
        if former and former.schedule.identity == schedule.identity and former.has(slot):
            began = (anchor for anchor in self._former_anchors if anchor < slot)
            self._reached = max([self._reached, *began])
            return former
        self._reached, self._former = slot, _Grid(schedule, slot)
        return self._former

    def _find_gap(self, grid: _Grid, until: datetime) -> None:
        gap = grid.slots(self._reached, until, LONGEST_GAP)
        self._found.due_slots += len(gap)
        if len(gap) == 1:
            self._note(f"the slot at {self._time(gap[0])} has no record")
        elif gap:
            count = f"at least {LONGEST_GAP}" if len(gap) == LONGEST_GAP else len(gap)
            start, end = self._time(gap[0]), self._time(gap[-1])
            self._note(f"{count} slots from {start} to {end} have no record")

    def _schedule(self, job: Job) -> Schedule:
        if self._followed and not (job.timezone or self._settings.timezone):
            # The scheduler's own zone counts, which may not be that of this shell.
            job = job.model_copy(update={"timezone": self._followed.timezone})
        return schedule_of(job, self._settings)

    def _time(self, instant: datetime) -> str:
        return local_time(instant, self._settings.zone)

    def _note(self, text: str) -> None:
        self._found.mismatches.append(Mismatch("slot", self._name, text))
