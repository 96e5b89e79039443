"""Reading runs."""

import json
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from truecron.clock import from_ms, to_ms
from truecron.errors import NotFound, UsageError
from truecron.ledger.database import Database, Parameters, Row, placeholders
from truecron.runs import Attempt, Delivery, Evidence, Label, Rule, Run, Status, TurnRecord, Verdict

_NEWEST_FIRST = "ORDER BY created_at DESC"
_GOOD = "('ok', 'quiet', 'degraded')"
SUCCEEDED = (
    f"status IN {_GOOD} AND NOT EXISTS "
    f"(SELECT 1 FROM labels WHERE run_id = runs.id AND labels.status NOT IN {_GOOD})"
)
_IDS_PER_QUERY = 500


def find_run(db: Database, prefix: str) -> Run:
    """The run with this id, or with this unique start of one."""
    # A range, not LIKE: it uses the index, and `%` in the prefix stays text.
    following = select_runs(db, "WHERE id >= ? ORDER BY id LIMIT 2", (prefix,))
    found = [run for run in following if prefix and run.id.startswith(prefix)]
    if not found:
        raise NotFound(f"No run has the id {prefix!r}. `truecron runs` lists them.")
    if len(found) > 1 and found[0].id != prefix:
        raise UsageError(f"Several runs start with {prefix!r}. Give more of the id.")
    return found[0]


def recent_runs(db: Database, job_id: str | None = None, limit: int = 20) -> list[Run]:
    if job_id is None:
        return select_runs(db, f"{_NEWEST_FIRST} LIMIT ?", (limit,))
    return select_runs(db, f"WHERE {newest_of_job(db)} LIMIT ?", (job_id, job_id, limit))


def runs_between(
    db: Database, since: datetime, until: datetime, job_id: str | None = None
) -> list[Run]:
    """Runs from `since` up to but not including `until`, oldest first."""
    of_job, job = ("AND job_id = ?", [job_id]) if job_id is not None else ("", [])
    return select_runs(
        db,
        f"WHERE created_at >= ? AND created_at < ? {of_job} ORDER BY created_at",
        (to_ms(since), to_ms(until), *job),
    )


def newest_of_job(db: Database) -> str:
    """The end of a condition, with its order. It takes the job's id twice."""
    if not db.is_shared:
        return f"job_id = ? AND job_id = ? {_NEWEST_FIRST}"
    # With `=` and few jobs, PostgreSQL walks back through all runs by time, and for a job that has
    # none it reads them all. With this range SQLite would sort all of the job's runs instead.
    return "job_id BETWEEN ? AND ? ORDER BY job_id DESC, created_at DESC"


def last_run(db: Database, job_id: str) -> Run | None:
    """The newest of truecron's own, looking past slots that were skipped for an earlier run."""
    found = select_runs(
        db,
        f"WHERE origin = '' AND rule NOT IN (?, ?) AND {newest_of_job(db)} LIMIT 1",
        (Rule.OVERLAP.value, Rule.PAUSED.value, job_id, job_id),
    )
    return found[0] if found else None


def last_success(db: Database, job_id: str, origin: str = "") -> datetime | None:
    row = db.row(
        "SELECT ended_at FROM runs WHERE origin = ? "
        f"AND {SUCCEEDED} AND {newest_of_job(db)} LIMIT 1",
        (origin, job_id, job_id),
    )
    return from_ms(row["ended_at"]) if row else None


def has_slot(db: Database, job_id: str, slot: datetime) -> bool:
    query = "SELECT id FROM runs WHERE job_id = ? AND scheduled_at = ? AND origin = ''"
    return bool(db.row(query, (job_id, to_ms(slot))))


def has_missed_since(db: Database, since: datetime) -> bool:
    query = "SELECT id FROM runs WHERE created_at >= ? AND origin = '' AND status = ? LIMIT 1"
    return bool(db.row(query, (to_ms(since), Status.MISSED.value)))


def job_id_in_history(db: Database, name: str) -> str | None:
    """The id of a job that has runs under this id or name, though it may be gone from the file."""
    row = db.row("SELECT job_id FROM runs WHERE job_id = ? LIMIT 1", (name,)) or db.row(
        f"SELECT job_id FROM runs WHERE job = ? {_NEWEST_FIRST} LIMIT 1", (name,)
    )
    return row["job_id"] if row else None


def definition_of(db: Database, run_id: str) -> str | None:
    """The snapshot of the job that a run was made from."""
    row = db.row("SELECT definition FROM runs WHERE id = ?", (run_id,))
    return row["definition"] if row else None


def unended_run(db: Database, run_id: str) -> tuple[Run, str]:
    """A run and its job's snapshot, without the messages and label that only its end can bring."""
    (row,) = db.rows("SELECT * FROM runs WHERE id = ?", (run_id,))
    begun = [run_id] if row["started_at"] else []
    attempts = _by_run(db, "SELECT * FROM attempts", "phase", begun)[run_id]
    return _run(row, attempts, [], []), row["definition"]


def select_runs(db: Database, clauses: str, parameters: Parameters = ()) -> list[Run]:
    """Whole runs, for the modules of the ledger. `clauses` follows `FROM runs`."""
    rows = db.rows(f"SELECT * FROM runs {clauses}", parameters)
    ids = [row["id"] for row in rows]
    attempts = _by_run(db, "SELECT * FROM attempts", "phase", ids)
    deliveries = _by_run(db, "SELECT run_id, channel, state, error, kind FROM outbox", "id", ids)
    audited = [row["id"] for row in rows if row["source"]]
    theirs = _by_run(db, "SELECT * FROM audited_deliveries", "channel", audited)
    labels = _by_run(db, "SELECT * FROM labels", "run_id", ids)
    return [
        _run(row, attempts[key], theirs[key] + deliveries[key], labels[key])
        for key, row in zip(ids, rows, strict=True)
    ]


def _by_run(db: Database, select: str, order: str, ids: Sequence[str]) -> dict[str, list[Row]]:
    grouped = defaultdict(list)
    for start in range(0, len(ids), _IDS_PER_QUERY):
        some = ids[start : start + _IDS_PER_QUERY]
        query = f"{select} WHERE run_id IN ({placeholders(some)}) ORDER BY {order}"
        for row in db.rows(query, some):
            grouped[row["run_id"]].append(row)
    return grouped


def run_of(row: Row, quote: str = "", **more: Any) -> Run:
    """From the short columns of `runs`, which are all that a listing selects."""
    flags = bool(row["verified"]), bool(row["review"])
    return Run(
        id=row["id"],
        job=row["job"],
        job_id=row["job_id"],
        trigger=row["triggered_by"],
        created_at=from_ms(row["created_at"]),
        verdict=Verdict(Status(row["status"]), row["rule"], row["reason"], quote, *flags),
        scheduled_at=from_ms(row["scheduled_at"]),
        started_at=from_ms(row["started_at"]),
        ended_at=from_ms(row["ended_at"]),
        slots=row["slots"],
        last_slot=from_ms(row["last_slot"]),
        source=row["source"],
        origin=row["origin"],
        recorded=row["recorded"],
        **more,
    )


def _run(row: Row, attempts: list[Row], deliveries: list[Row], labels: list[Row]) -> Run:
    return run_of(
        row,
        row["quote"],
        output=row["output"],
        attempts=tuple(map(_attempt, attempts)),
        deliveries=tuple(
            Delivery(d["channel"], d["state"], d["error"], d["kind"]) for d in deliveries
        ),
        label=_label(labels[0]) if labels else None,
    )


def _attempt(row: Row) -> Attempt:
    return Attempt(
        phase=row["phase"],
        kind=row["kind"],
        started_at=from_ms(row["started_at"]),
        ended_at=from_ms(row["ended_at"]),
        verdict=Verdict.from_json(json.loads(row["verdict"])),
        evidence=Evidence.from_json(json.loads(row["evidence"])),
        turn=TurnRecord.from_json(json.loads(row["turn"])) if row["turn"] else None,
    )


def _label(row: Row) -> Label:
    return Label(Status(row["status"]), row["note"], from_ms(row["labelled_at"]))
