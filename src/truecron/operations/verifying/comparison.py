"""The cross-check of due slots, recorded runs and delivered messages."""

from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache

from truecron.jobs.definition import Job
from truecron.ledger import cursors, incidents, outlines, periods
from truecron.operations.abandoned import is_abandoned
from truecron.operations.context import Context
from truecron.operations.verifying.findings import CrossCheck, Mismatch
from truecron.operations.verifying.messages import check_messages
from truecron.operations.verifying.slots import SlotWalk
from truecron.runs import Run

_read_snapshot = lru_cache(maxsize=1024)(Job.model_validate_json)


class Comparison:
    """The cross-check under way. It is given the runs in order of time."""

    def __init__(
        self, context: Context, job_id: str | None, since: datetime, now: datetime
    ) -> None:
        self._context, self._job_id, self._since, self._now = context, job_id, since, now
        self._found = CrossCheck()
        self._walks: dict[str, SlotWalk] = {}
        self.saw_audited = False
        # Begun before any run is read, for a job may have no record left at all.
        known = [*cursors.every_cursor(context.db), *context.jobs.jobs, *context.jobs.invalid_ids]
        for each in known if job_id is None else [job_id]:
            self._walk(each)

    def add(self, runs: Sequence[Run]) -> None:
        db, settings = self._context.db, self._context.settings
        snapshots = periods.snapshots_of(db, runs)
        held = incidents.held_back(db, [run.id for run in runs if run.status.is_failure])
        # An audited run also has the other program's deliveries, and only the outbox's count.
        audited = outlines.with_deliveries(db, [run for run in runs if run.source])
        as_told = {run.id: run for run in audited}
        for run in (as_told.get(each.id, each) for each in runs):
            self.saw_audited |= run.source is not None
            job = _read_snapshot(snapshots[run.id]) if run.id in snapshots else None
            if job and run.trigger == "schedule":
                self._walk(run.job_id).see(run, job)
            if not run.ended_at and is_abandoned(db, run.id):
                text = f"the process of run {run.id[:8]} died, which `truecron serve` must record"
                self._found.unchecked.append(f"{run.job}: {text}")
            check_messages(run, job, settings, self._found, held_back=run.id in held)

    def finish(self) -> CrossCheck:
        for walk in self._walks.values():
            walk.finish()
        # The outbox knows a job only by its name.
        present = self._context.jobs.jobs.get(self._job_id or "")
        names = (self._job_id, present and present.name)
        for run_id, name in periods.vanished_runs(self._context.db, self._since):
            if self._job_id is None or name in names:
                text = f"run {run_id} has a message but no record"
                self._found.mismatches.append(Mismatch("message", name, text))
        return self._found

    def _walk(self, job_id: str) -> SlotWalk:
        if job_id not in self._walks:
            walk = SlotWalk(self._context, job_id, self._since, self._now, self._found)
            self._walks[job_id] = walk
        return self._walks[job_id]
