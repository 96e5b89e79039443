"""One job in full, be it in the jobs file, removed from it, or another program's."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from truecron.errors import NotFound, Problem
from truecron.jobs.definition import Job
from truecron.ledger import cursors, incidents, outlines, tallies
from truecron.ledger.incidents import Incident
from truecron.ledger.outlines import JobKey
from truecron.operations.browsing import RunPage, run_page
from truecron.operations.context import Context
from truecron.operations.listing import next_runs
from truecron.redaction import MASK
from truecron.runs import Run

RUNS_PLOTTED = 60
_SLOTS_SHOWN = 3
_VARIABLE = re.compile(r"\$\{\w+\}")


@dataclass(frozen=True, slots=True)
class Portrait:
    key: JobKey
    name: str
    job: Job | None
    problems: Sequence[Problem]
    paused: bool
    next_runs: Sequence[datetime]
    last: Run | None
    last_success: Run | None
    incidents: Sequence[Incident]
    history: RunPage
    costs: dict[str, float | None]  # By run id.


def portrait(context: Context, key: JobKey) -> Portrait:
    db, page = context.db, run_page(context, RUNS_PLOTTED, key)
    entries = () if key.origin else context.jobs.entries
    twins = [entry for entry in entries if (entry.id or entry.name) == key.job_id]
    entry = min(twins, key=lambda twin: twin.job is None, default=None)
    if entry is None and not page.runs:
        raise NotFound(f"No job has the id {key.job_id!r}.")
    job = entry.job if entry else None
    name = (entry.name or key.job_id) if entry else page.runs[0].job
    paused = bool(job) and key.job_id in cursors.pauses(db)
    return Portrait(
        key,
        name,
        job,
        [problem for problem in context.jobs.problems if entry and problem.job == name],
        paused,
        next_runs(context, job, _SLOTS_SHOWN) if job and not paused else [],
        outlines.latest_verdicts(db, key.origin, [key.job_id]).get(key.job_id),
        outlines.latest_successes(db, key.origin, [key.job_id]).get(key.job_id),
        incidents.open_of(db, key.origin, key.job_id),
        page,
        tallies.costs(db, [run.id for run in page.runs]),
    )


def definition_of(context: Context, job: Job) -> dict[str, Any]:
    """The fields that were written. A value in `env` may be a secret that nothing else knows of."""
    written = job.model_dump(mode="json", exclude_unset=True)
    if job.env:
        written["env"] = {
            name: value if _VARIABLE.fullmatch(value) else MASK for name, value in job.env.items()
        }
    return written
