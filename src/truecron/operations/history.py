"""Looking at runs: the list, one run in full, and its log."""

import codecs
import json
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import tzinfo
from typing import TYPE_CHECKING, Any

from truecron.errors import NotFound
from truecron.ledger import history, incidents
from truecron.ledger.latest import latest_with_status
from truecron.ledger.outputs import LOG, TRANSCRIPT
from truecron.operations.abandoned import as_it_stands, is_abandoned
from truecron.operations.context import Context
from truecron.runs import Rule, Run, Status

if TYPE_CHECKING:
    from truecron.verdict.chain import Step

_FOLLOW_SECONDS = 0.2


@dataclass(frozen=True, slots=True)
class RunDetail:
    run: Run
    chain: list["Step"]  # Empty where the verdict did not come from the chain.
    transcript: list[dict[str, Any]]
    held_back: str | None  # Why a failure sent no notice of its own.

    def to_json(self, zone: tzinfo) -> dict[str, Any]:
        evidence = self.run.evidence
        return {
            **self.run.to_json(zone),
            "chain": [asdict(step) for step in self.chain],
            "evidence": evidence and evidence.to_json(),
            "transcript": self.transcript,
            "held_back": self.held_back,
        }


def recent_runs(context: Context, name: str | None = None, limit: int = 20) -> list[Run]:
    """Newest first. A job that has been removed is still found by its name."""
    found = history.recent_runs(context.db, name and job_id_of(context, name), limit)
    return [as_it_stands(context.db, run) for run in found]


def newest_run(context: Context, name: str, statuses: Sequence[Status] = ()) -> Run | None:
    """With one of these statuses; by default, looking past slots that were skipped."""
    job_id = job_id_of(context, name)
    last = None if statuses else history.last_run(context.db, job_id)
    run = last or latest_with_status(context.db, job_id, statuses or tuple(Status))
    return run and as_it_stands(context.db, run)


def job_id_of(context: Context, name: str) -> str:
    jobs = context.jobs
    with suppress(NotFound):
        return jobs.roster.entries[jobs.index_of(name)].id or name
    return history.job_id_in_history(context.db, name) or jobs.find(name).id


def show_run(context: Context, prefix: str) -> RunDetail:
    from truecron.verdict.chain import explain

    run = as_it_stands(context.db, history.find_run(context.db, prefix))
    is_judged = run.verdict.rule not in tuple(Rule) and run.status != Status.MISSED
    return RunDetail(
        run,
        explain(run.evidence) if run.evidence and is_judged else [],
        transcript_of(context, run.id),
        incidents.why_held_back(context.db, run.id),
    )


def transcript_of(context: Context, run_id: str) -> list[dict[str, Any]]:
    events = []
    for line in context.outputs.read(run_id, TRANSCRIPT).splitlines():
        with suppress(ValueError):  # A kill can tear the last line.
            events.append(json.loads(line))
    return events


def read_log(context: Context, prefix: str, *, follow: bool = False) -> Iterator[str]:
    """The run's output so far; with `follow`, more as it comes, until the run has ended."""
    decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
    offset = 0
    while True:
        run = history.find_run(context.db, prefix)
        prefix = run.id
        more = context.outputs.read(run.id, LOG, offset)
        offset += len(more)
        yield decoder.decode(more)
        if run.ended_at or not follow or is_abandoned(context.db, run.id):
            break
        time.sleep(_FOLLOW_SECONDS)
    if offset == 0:
        yield run.output
