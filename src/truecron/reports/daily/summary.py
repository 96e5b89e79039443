"""What a report holds, before it is put into words."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from datetime import date, datetime, tzinfo
from enum import StrEnum
from typing import Any

from truecron.clock import iso
from truecron.reports.daily.periods import day_bounds
from truecron.runs import Run, Status, Usage

MOST_UNFOLDED = 6  # More runs of one job than this, with one outcome, share a line.


class Section(StrEnum):
    """The parts of a report, in order."""

    HIDDEN = "hidden"  # Another scheduler recorded ok, and the run really failed.
    PROBLEMS = "problems"
    RUNS = "runs"


@dataclass(frozen=True)
class DailyReport:
    runs: tuple[Run, ...]  # Oldest first.
    since: datetime
    until: datetime
    zone: tzinfo
    made_at: datetime

    @property
    def day(self) -> date | None:
        """The day covered, if the report covers exactly one."""
        day = self.since.astimezone(self.zone).date()
        return day if day_bounds(day, self.zone) == (self.since, self.until) else None

    @property
    def counts(self) -> dict[str, int]:
        return count_statuses(self.runs)

    @property
    def problems(self) -> list[Run]:
        return [run for run in self.runs if section_of(run) is not Section.RUNS]

    @property
    def verified(self) -> int:
        """How many of the good runs have proof."""
        return sum(map(is_proven, self.runs))

    @property
    def unverified(self) -> int:
        """How many of the good runs rest on the agent's word alone."""
        return sum(map(is_taken_on_trust, self.runs))

    @property
    def labelled(self) -> int:
        return sum(run.label is not None for run in self.runs)

    @property
    def misjudged(self) -> int:
        return sum(map(is_misjudged, self.runs))

    @property
    def usage(self) -> Usage:
        return sum((turn.usage for run in self.runs if (turn := run.turn)), Usage())

    def lines(self, section: Section) -> list[list[Run]]:
        """A section's runs, a list for each line. A frequent job's like runs share one."""
        alike: dict[object, list[Run]] = defaultdict(list)
        for run in self.runs:
            if section_of(run) is section:
                outcome = (true_status(run), run.status, run.verdict.verified, run.verdict.review)
                alike[run.origin, run.job_id, outcome, run.label and run.label.note].append(run)
        lines: list[list[Run]] = []
        for runs in alike.values():
            lines += [runs] if len(runs) > MOST_UNFOLDED else [[run] for run in runs]
        return sorted(lines, key=lambda runs: (runs[0].created_at, runs[0].job))

    def to_json(self) -> dict[str, Any]:
        return {
            "day": self.day and self.day.isoformat(),
            "since": iso(self.since, self.zone),
            "until": iso(self.until, self.zone),
            "made_at": iso(self.made_at, self.zone),
            "timezone": str(self.zone),
            "counts": self.counts,
            "verified": self.verified,
            "unverified": self.unverified,
            "labelled": self.labelled,
            "misjudged": self.misjudged,
            "usage": asdict(self.usage),
            "problem_runs": [run.id for run in self.problems],
            "runs": [run.to_json(self.zone) for run in self.runs],
        }


def build_report(
    runs: Sequence[Run], since: datetime, until: datetime, zone: tzinfo, *, now: datetime
) -> DailyReport:
    """A report of all of `runs`, which the caller has chosen for the period."""
    in_order = sorted(runs, key=lambda run: run.created_at)
    return DailyReport(tuple(in_order), since, until, zone, now)


def count_statuses(runs: Iterable[Run]) -> dict[str, int]:
    """By true status, none left out. A missed or paused stretch counts once for each slot."""
    counts = dict.fromkeys((status.value for status in Status), 0)
    for run in runs:
        counts[true_status(run)] += run.slots
    return counts


def section_of(run: Run) -> Section:
    status = true_status(run)
    recorded = run.evidence.recorded if run.evidence else run.recorded
    if status.is_failure and run.source and "ok" in (recorded, run.recorded):
        return Section.HIDDEN
    if status.is_failure or status is Status.DEGRADED or unreached_channels(run):
        return Section.PROBLEMS
    return Section.RUNS


def true_status(run: Run) -> Status:
    """A person's label counts for more than the verdict."""
    return run.label.status if run.label else run.status


def same_outcome(one: Status, other: Status) -> bool:
    """A person need not tell a timeout from another failure, nor `quiet` from `ok`."""
    done = (Status.OK, Status.QUIET)
    return one.mark == other.mark or (one in done and other in done)


def is_misjudged(run: Run) -> bool:
    return not same_outcome(run.status, true_status(run))


def is_proven(run: Run) -> bool:
    return run.verdict.verified and run.status.is_good and true_status(run).is_good


def is_taken_on_trust(run: Run) -> bool:
    return run.status.is_good and not run.verdict.verified and run.label is None


def unreached_channels(run: Run) -> list[str]:
    """Channels that were tried and have not taken the run's message."""
    return [
        delivery.channel
        for delivery in run.deliveries
        if delivery.state == "dead" or (delivery.state == "pending" and delivery.error)
    ]


def was_judged(run: Run) -> bool:
    """It ran to an end, so its verdict can be right or wrong."""
    unjudged = (Status.RUNNING, Status.MISSED, Status.SKIPPED, Status.CANCELLED)
    return run.status not in unjudged
