"""The answer to "is everything all right?"."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta, tzinfo
from typing import Any, Literal

from truecron.clock import MILLISECOND, iso
from truecron.errors import Problem
from truecron.ledger import heartbeats, outlines, spending, tallies
from truecron.ledger.heartbeats import Health
from truecron.ledger.incidents import Incident
from truecron.ledger.tallies import Backlog, Tally
from truecron.operations.abandoned import as_it_stands
from truecron.operations.context import Context
from truecron.operations.incidents import list_incidents
from truecron.operations.listing import next_runs
from truecron.operations.standings import Standing, WatchedHome, standings, watched_homes
from truecron.runs import Run

RECENT = timedelta(hours=24)
STRIP_LENGTH = 24

Level = Literal["good", "warning", "bad"]
Topic = Literal["scheduler", "files", "jobs", "incidents", "outbox", "alerts"]

_SCHEDULER = {
    "never": ("The scheduler is not running", "Start it with `truecron serve`."),
    "stopped": ("The scheduler was stopped", "Start it with `truecron serve`."),
    "dead": ("The scheduler has died", "Start it with `truecron serve`."),
    "stalled": ("The scheduler has stalled", "Restart it."),
}


@dataclass(frozen=True, slots=True)
class Concern:
    level: Level
    topic: Topic
    text: str
    remedy: str = ""


@dataclass(frozen=True)
class Overview:
    health: Health
    jobs: Sequence[Standing]
    homes: Sequence[WatchedHome]
    incidents: Sequence[Incident]
    problems: Sequence[Problem]  # Errors in the config and the jobs file.
    recent: Tally
    backlog: Backlog
    spent_today: dict[str, float]  # By job id.
    has_alerts: bool

    @property
    def concerns(self) -> list[Concern]:
        """The gravest first."""
        return list(self._concerns())

    @property
    def level(self) -> Level:
        return next((concern.level for concern in self._concerns()), "good")

    def to_json(self, zone: tzinfo) -> dict[str, Any]:
        return {
            "level": self.level,
            "concerns": [asdict(concern) for concern in self.concerns],
            "scheduler": self.health.state,
            "last_beat": iso(self.health.last_beat, zone),
            "jobs": len(self.jobs),
            "failing": [job.name for job in self.jobs if job.condition == "failing"],
            "problems": list(map(str, self.problems)),
            "open_incidents": len(self.incidents),
            "counts_24h": {status.value: count for status, count in self.recent.counts.items()},
            "undelivered": self.backlog.pending + self.backlog.dead,
        }

    def _concerns(self) -> Iterator[Concern]:
        has_work = self.jobs or self.homes
        is_needed = self.homes or any(job.job for job in self.jobs)  # `exec` needs no scheduler.
        if self.health.state in _SCHEDULER and (is_needed or self.health.state == "stalled"):
            text, remedy = _SCHEDULER[self.health.state]
            yield Concern("bad", "scheduler", text, f"Nothing runs on time. {remedy}")
        conditions = Counter(job.condition for job in self.jobs)
        if failing := conditions["failing"]:
            yield Concern("bad", "jobs", _counted(failing, "job is", "jobs are", "failing"))
        if self.problems:
            text = _counted(len(self.problems), "error", "errors", "in the jobs file or the config")
            yield Concern("bad", "files", text, "`truecron check` lists them.")
        if troubled := self.backlog.troubled:
            text = _counted(troubled, "message has", "messages have", "not been delivered")
            yield Concern("bad", "outbox", text)
        covered = {(j.key.job_id, j.key.origin) for j in self.jobs if j.condition == "failing"}
        if others := sum((one.job_id, one.origin) not in covered for one in self.incidents):
            other = "other " if failing else ""
            text = _counted(others, f"{other}incident is", f"{other}incidents are", "open")
            yield Concern("bad", "incidents", text)
        if degraded := conditions["degraded"]:
            yield Concern("warning", "jobs", _counted(degraded, "job is", "jobs are", "degraded"))
        if has_work and not self.has_alerts:
            remedy = "Add a channel to config.toml and name it in `alerts`."
            yield Concern("warning", "alerts", "No channel is set for alerts", remedy)


@dataclass(frozen=True, slots=True)
class JobLine:
    standing: Standing
    strip: Sequence[Run]  # In outline, oldest first.
    next_run_at: datetime | None
    last: Run | None  # With its deliveries.


def scheduler_health(context: Context, now: datetime) -> Health:
    return heartbeats.health(context.db, now)


def overview(context: Context, now: datetime) -> Overview:
    db, settings = context.db, context.settings
    homes, incidents = watched_homes(context, now), list_incidents(context)
    problems = (*settings.problems, *context.jobs.problems)
    return Overview(
        scheduler_health(context, now),
        standings(context, homes, incidents, now),
        homes,
        incidents,
        [problem for problem in problems if problem.severity == "error"],
        tallies.tally(db, now - RECENT, now + MILLISECOND),
        tallies.backlog(db),
        spending.by_job(db, now.astimezone(settings.zone).date()),
        bool(settings.alert_channels),
    )


def job_lines(context: Context, jobs: Sequence[Standing]) -> list[JobLine]:
    """What costs a query or two for each job, and so is fetched for one page of them."""
    lasts = outlines.with_deliveries(context.db, [job.last for job in jobs if job.last])
    by_id = {run.id: run for run in lasts}
    lines = []
    for each in jobs:
        coming = next_runs(context, each.job, 1) if each.job and not each.paused else []
        newest = outlines.newest(context.db, STRIP_LENGTH, each.key)
        strip = [as_it_stands(context.db, run) for run in reversed(newest)]
        last = by_id[each.last.id] if each.last else None
        lines.append(JobLine(each, strip, coming[0] if coming else None, last))
    return lines


def _counted(count: int, one: str, several: str, rest: str) -> str:
    return f"{count:,} {one if count == 1 else several} {rest}"
