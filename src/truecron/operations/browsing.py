"""The history a page at a time. No answer here grows with the size of the ledger."""

import codecs
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from truecron import clock
from truecron.clock import from_ms, to_ms
from truecron.errors import UsageError
from truecron.ledger import heartbeats, history, outbox, outlines, tallies
from truecron.ledger.outbox import OutboxEntry
from truecron.ledger.outlines import JobKey, Place
from truecron.ledger.outputs import LOG
from truecron.ledger.tallies import Backlog
from truecron.operations.abandoned import as_it_stands
from truecron.operations.context import Context
from truecron.operations.outbox import read_message, resend
from truecron.runs import Run, Status

FAILURES = "failures"
REVIEW_SPAN = timedelta(days=7)
LONGEST_QUEUE = 1000

_CURSOR = re.compile(r"([0-9]{1,14})(?:~(.+))?")


@dataclass(frozen=True, slots=True)
class RunPage:
    runs: Sequence[Run]  # In outline, with their deliveries; newest first.
    older: str | None  # The cursor of the next page.


@dataclass(frozen=True, slots=True)
class ReviewQueue:
    """Ids of recent verdicts with no label, newest first. Each list stops at `LONGEST_QUEUE`."""

    doubtful: Sequence[str]
    unverified: Sequence[str]

    @property
    def ids(self) -> list[str]:
        return [*self.doubtful, *self.unverified]


@dataclass(frozen=True, slots=True)
class LogPiece:
    text: str
    start: int  # In bytes, as is `end`, from which the next piece is read.
    end: int
    complete: bool  # The run has ended, and nothing follows this piece.


def cursor_at(instant: datetime, run_id: str = "") -> str:
    return f"{to_ms(instant)}~{run_id}" if run_id else str(to_ms(instant))


def run_page(
    context: Context,
    limit: int,
    job: JobKey | None = None,
    status: str | None = None,
    before: str | None = None,
) -> RunPage:
    """`status` is that of the verdict, or `FAILURES`; `before` is a cursor."""
    place = _place(before) if before else None
    found = [
        run
        for each in _statuses(status)
        for run in outlines.newest(context.db, limit + 1, job, each, place)
    ]
    if status == FAILURES:
        found.sort(key=lambda run: (run.created_at, run.id), reverse=True)
    runs = [as_it_stands(context.db, run) for run in found[:limit]]
    older = cursor_at(runs[-1].created_at, runs[-1].id) if len(found) > limit else None
    return RunPage(outlines.with_deliveries(context.db, runs), older)


def whole_runs(context: Context, ids: Sequence[str]) -> list[Run]:
    return [as_it_stands(context.db, run) for run in outlines.in_full(context.db, ids)]


def one_run(context: Context, prefix: str) -> Run:
    return as_it_stands(context.db, history.find_run(context.db, prefix))


def unended_ids(context: Context) -> set[str]:
    return {run.id for run in outlines.unended(context.db)}


def count_between(context: Context, since: datetime, until: datetime) -> int:
    return tallies.tally(context.db, since, until).total


def awaiting_review(context: Context, now: datetime) -> ReviewQueue:
    db, since = context.db, now - REVIEW_SPAN
    return ReviewQueue(
        outlines.unreviewed(db, since, LONGEST_QUEUE, doubtful=True),
        outlines.unreviewed(db, since, LONGEST_QUEUE, doubtful=False),
    )


def message_page(
    context: Context, limit: int, offset: int = 0, *, undelivered: bool = False
) -> list[OutboxEntry]:
    return tallies.outbox_page(context.db, limit, offset, undelivered=undelivered)


def backlog(context: Context) -> Backlog:
    return tallies.backlog(context.db)


def resend_soon(context: Context, entry_id: int | None = None) -> list[OutboxEntry]:
    """One message, or all undelivered ones. With no scheduler to send them, tries at once."""
    names = [] if entry_id is None else [str(read_message(context, entry_id)[0].id)]
    is_served = heartbeats.health(context.db, clock.now()).state == "running"
    return resend(context, names, wait=not is_served)


def messages_of(context: Context, run: Run) -> list[OutboxEntry]:
    return outbox.entries_of_run(context.db, run.id)


def log_piece(context: Context, run: Run, limit: int, offset: int | None = None) -> LogPiece:
    """At most `limit` bytes of the log, from `offset` on or else from its end."""
    data = context.outputs.read(run.id, LOG, offset or 0)
    start = offset or 0
    if offset is None and len(data) > limit:
        start = len(data) - limit
        start = data.find(b"\n", start, -1) + 1 or start
        data = data[start:]
    complete = run.status is not Status.RUNNING and len(data) <= limit
    decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
    text = decoder.decode(data[:limit], final=complete)
    half_a_character, _ = decoder.getstate()
    return LogPiece(text, start, start + len(data[:limit]) - len(half_a_character), complete)


def _statuses(word: str | None) -> list[Status | None]:
    if not word:
        return [None]
    if word == FAILURES:
        return [status for status in Status if status.is_failure]
    if word not in tuple(Status):
        raise UsageError(f"{word!r} is not a status. Choose from {', '.join(Status)}, {FAILURES}.")
    return [Status(word)]


def _place(cursor: str) -> Place:
    if not (match := _CURSOR.fullmatch(cursor)):
        raise UsageError(f"{cursor!r} is not a place in the history. Start from the first page.")
    return Place(from_ms(int(match[1])), match[2] or "")
