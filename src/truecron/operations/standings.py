"""How each job stands: those of the jobs file, valid or not, of `exec` and of watched homes."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal

from truecron.clock import from_ms
from truecron.jobs.definition import Job
from truecron.ledger import cursors, facts, outlines
from truecron.ledger.incidents import Incident
from truecron.ledger.outlines import JobKey
from truecron.operations.abandoned import as_it_stands
from truecron.operations.context import Context
from truecron.reports.daily.summary import true_status
from truecron.runs import Run, Status
from truecron.scheduler.watch_alerts import progress_fact

Condition = Literal["invalid", "failing", "degraded", "fine"]
WORST_FIRST: tuple[Condition, ...] = ("invalid", "failing", "degraded", "fine")

# A job that was deleted from a crontab or another program's home leaves its last failure behind.
_UNLISTED_VERDICT_COUNTS_FOR = timedelta(days=1)
_WATCH_ELSEWHERE_COUNTS_FOR = timedelta(days=1)


@dataclass(frozen=True, slots=True)
class Standing:
    key: JobKey
    name: str
    condition: Condition
    job: Job | None  # None if it is invalid, or not in the jobs file.
    last: Run | None  # In outline, as is `running`.
    running: Run | None
    paused: bool = False

    @property
    def is_resting(self) -> bool:
        return self.paused or bool(self.job and not self.job.enabled)


@dataclass(frozen=True, slots=True)
class WatchedHome:
    origin: str
    shown: str  # As the config writes it.
    read_at: datetime | None


def watched_homes(context: Context, now: datetime) -> list[WatchedHome]:
    """Each `[[watch]]` home and each of its profiles that has runs, from the ledger alone."""
    origins = outlines.audited_origins(context.db)
    homes = {}
    for watch in context.settings.watch:
        root = Path(os.path.realpath(context.home.root / os.path.expanduser(watch.home)))
        # The config may name one store inside a home, or a home that has profiles.
        within = [path for path in map(Path, origins) if path.is_relative_to(root)]
        around = [path for path in map(Path, origins) if root.is_relative_to(path)]
        for path in within or around[-1:] or [root]:
            inner = path.relative_to(root) if path.is_relative_to(root) else ""
            shown = str(Path(watch.home, inner))
            homes[str(path)] = WatchedHome(str(path), shown, _read_at(context, str(path)))
    # In a cluster, another machine may watch a home that this one's config does not name.
    for origin in origins if context.db.is_shared else ():
        if (read_at := _read_at(context, origin)) and now - read_at < _WATCH_ELSEWHERE_COUNTS_FOR:
            homes.setdefault(origin, WatchedHome(origin, origin, read_at))
    return list(homes.values())


def standings(
    context: Context, homes: Sequence[WatchedHome], incidents: Sequence[Incident], now: datetime
) -> list[Standing]:
    """The worst first, and otherwise in the order of the jobs file."""
    in_incident = {JobKey(incident.job_id, incident.origin) for incident in incidents}
    by_age = sorted(outlines.unended(context.db), key=lambda run: run.created_at, reverse=True)
    unended = {JobKey(run.job_id, run.origin): as_it_stands(context.db, run) for run in by_age}
    running = {key: run for key, run in unended.items() if run.status is Status.RUNNING}
    lost = {key: run for key, run in unended.items() if key not in running}
    found = list(_own(context, in_incident, running, lost))
    listed = {standing.key for standing in found}
    for origin in ("", *(home.origin for home in homes)):
        keys = (JobKey(job_id, origin) for job_id in outlines.job_ids(context.db, origin))
        others = [key for key in keys if key not in listed]
        latest = outlines.latest_verdicts(context.db, origin, [key.job_id for key in others])
        for key in others:
            last = lost.get(key) or latest.get(key.job_id)
            if (run := last or running.get(key)) and (origin or run.trigger == "exec"):
                fresh = last if now - run.created_at < _UNLISTED_VERDICT_COUNTS_FOR else None
                condition = _condition(fresh, key in in_incident)
                found.append(Standing(key, run.job, condition, None, last, running.get(key)))
    return sorted(found, key=lambda standing: WORST_FIRST.index(standing.condition))


def _read_at(context: Context, origin: str) -> datetime | None:
    progress = facts.get(context.db, progress_fact(origin))
    return from_ms(int(progress["read_to"])) if progress else None


def _own(
    context: Context, in_incident: set[JobKey], running: dict[JobKey, Run], lost: dict[JobKey, Run]
) -> Iterator[Standing]:
    entries = [entry for entry in context.jobs.entries if entry.name]
    ids = [entry.id or entry.name or "" for entry in entries]
    latest, paused = outlines.latest_verdicts(context.db, "", ids), cursors.pauses(context.db)
    for job_id, entry in zip(ids, entries, strict=True):
        key, name = JobKey(job_id), entry.name or job_id
        last = lost.get(key) or latest.get(job_id)
        condition = _condition(last, key in in_incident) if entry.job else "invalid"
        yield Standing(key, name, condition, entry.job, last, running.get(key), job_id in paused)


def _condition(last: Run | None, in_incident: bool) -> Condition:
    status = last and true_status(last)
    if status and status.is_good:
        return "degraded" if status is Status.DEGRADED else "fine"
    # A cancelled or skipped run mends nothing.
    return "failing" if in_incident or (status and status.is_failure) else "fine"
