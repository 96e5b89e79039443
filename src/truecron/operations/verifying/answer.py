"""The table by day, and the answer that it and the cross-check give."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from datetime import date, datetime, timedelta, tzinfo
from typing import Any, Literal

from truecron.clock import MILLISECOND, iso, local_time
from truecron.ledger import periods
from truecron.operations.abandoned import as_it_stands
from truecron.operations.context import Context
from truecron.operations.history import job_id_of
from truecron.operations.verifying.comparison import Comparison
from truecron.operations.verifying.findings import CrossCheck
from truecron.reports.daily.gathering import gather_runs
from truecron.reports.daily.periods import day_bounds
from truecron.reports.daily.summary import is_misjudged, true_status, was_judged
from truecron.runs import Run, Status

MOST_MISMATCHES = 20  # Named in the reasons; the JSON has them all.


@dataclass(frozen=True, slots=True)
class Day:
    day: date
    whole: bool  # It lies between the given time and now, from its first instant to its last.
    ok: int  # Quiet and degraded runs too.
    failed: int  # Missed slots too.
    running: int
    judged: int
    reviewed: int
    misjudged: int
    unreviewed: int  # Unverified verdicts with no label.

    @classmethod
    def of(cls, day: date, whole: bool, runs: Sequence[Run]) -> "Day":
        judged = [run for run in runs if was_judged(run)]
        return cls(
            day,
            whole,
            ok=sum(run.slots for run in runs if true_status(run).is_good),
            failed=sum(run.slots for run in runs if true_status(run).is_failure),
            running=sum(run.status is Status.RUNNING for run in runs),
            judged=len(judged),
            reviewed=sum(run.label is not None for run in runs),
            misjudged=sum(map(is_misjudged, runs)),
            unreviewed=sum(not run.verdict.verified and not run.label for run in judged),
        )


@dataclass(frozen=True)
class Verification:
    job: str | None
    since: datetime
    days: tuple[Day, ...]
    cross_check: CrossCheck
    misjudged: tuple[Run, ...]
    notes: tuple[str, ...]  # What the answer does not cover.

    @property
    def answer(self) -> Literal["proven", "not yet", "broken"]:
        if self.misjudged or self.cross_check.mismatches:
            return "broken"
        return "not yet" if any(self._lacks()) else "proven"

    @property
    def reasons(self) -> list[str]:
        """Why it is not proven."""
        faults = [
            f"{run.job}: run {run.id[:8]} was judged {run.status}, labelled {true_status(run)}"
            for run in self.misjudged
        ]
        faults += map(str, self.cross_check.mismatches)
        return [*_the_first(faults), *self._lacks()]

    def _lacks(self) -> Iterator[str]:
        if not any(day.whole and day.judged and not day.running for day in self.days):
            yield "no whole day with runs in it, all ended, has passed, midnight to midnight"
        yield from _the_first(self.cross_check.unchecked)
        if unreviewed := sum(day.unreviewed for day in self.days):
            yield f"{unreviewed} unverified verdict(s) await `truecron review` over this period"
        if pending := self.cross_check.pending_messages:
            yield f"{pending} message(s) are still to be delivered; see `truecron outbox`"

    def to_json(self, zone: tzinfo) -> dict[str, Any]:
        return {
            "result": self.answer,
            "reasons": self.reasons,
            "notes": list(self.notes),
            "job": self.job,
            "since": iso(self.since, zone),
            "days": [{**asdict(day), "day": day.day.isoformat()} for day in self.days],
            "misjudged": [run.id for run in self.misjudged],
            "cross_check": {"clean": self.cross_check.clean, **asdict(self.cross_check)},
        }


def verify_since(
    context: Context, since: datetime, now: datetime, job: str | None = None
) -> Verification:
    """Reads one day of runs at a time."""
    settings, job_id = context.settings, job and job_id_of(context, job)
    start = max(since, now - settings.retention)
    comparison = Comparison(context, job_id, start, now)
    days: list[Day] = []
    # Retention spares labelled runs, so a wrong verdict does not lapse with age.
    spared = periods.labelled_runs(context.db, since, start)
    misjudged = [run for run in spared if is_misjudged(run) and job_id in (None, run.job_id)]
    for day, first, end in _days(start, now, settings.zone):
        period = (max(first, start), min(end, now + MILLISECOND))
        runs = gather_runs(context.db, settings, *period, job_id)
        standing = [as_it_stands(context.db, run) for run in runs]
        days.append(Day.of(day, start <= first and end <= now, standing))
        misjudged += filter(is_misjudged, runs)
        comparison.add(runs)
    while len(days) > 1 and not (days[0].ok or days[0].failed or days[0].running):
        del days[0]
    notes = []
    if start > since:
        notes.append(
            f"retention keeps only labelled runs before {local_time(start, settings.zone)}"
        )
    if comparison.saw_audited:
        notes.append("the slots and messages of audited runs are the other scheduler's, unchecked")
    if failed := sum(day.failed for day in days):
        notes.append(f"{failed} run(s) failed or were missed; that alone does not break the proof")
    found = comparison.finish()
    # A stretch of slots comes once for each of its days.
    distinct = {run.id: run for run in misjudged}.values()
    return Verification(job, start, tuple(days), found, tuple(distinct), tuple(notes))


def _the_first(reasons: list[str]) -> list[str]:
    more = len(reasons) - MOST_MISMATCHES
    return [*reasons[:MOST_MISMATCHES], f"and {more} more"] if more > 0 else reasons


def _days(
    since: datetime, now: datetime, zone: tzinfo
) -> Iterator[tuple[date, datetime, datetime]]:
    day = since.astimezone(zone).date()
    while day <= now.astimezone(zone).date():
        yield day, *day_bounds(day, zone)
        day += timedelta(days=1)
