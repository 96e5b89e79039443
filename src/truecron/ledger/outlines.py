"""Runs in outline, for long lists: with verdict and label, but no output or attempts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from truecron.clock import from_ms, to_ms
from truecron.ledger.database import Database, Parameters, Row, placeholders
from truecron.ledger.history import SUCCEEDED, run_of, select_runs
from truecron.runs import Delivery, Label, Rule, Run, Status

_IDS_PER_QUERY = 500
_SELECT = (
    "SELECT r.id, r.job, r.job_id, r.triggered_by, r.created_at, r.scheduled_at, r.started_at, "
    "r.ended_at, r.slots, r.last_slot, r.status, r.rule, r.reason, r.verified, r.review, r.source, "
    "r.origin, r.recorded, l.status AS label, l.note, l.labelled_at"
)
_LABELS = "LEFT JOIN labels l ON l.run_id = r.id"
_UNLABELLED = (
    "r.status <> 'running' AND r.status NOT IN ('missed', 'skipped', 'cancelled') "
    "AND r.created_at >= ? AND l.run_id IS NULL"
)
_DOUBTFUL = f"r.review = 1 AND {_UNLABELLED}"
_UNVERIFIED = f"r.review = 0 AND r.verified = 0 AND {_UNLABELLED}"
# With `job_id = key` and few jobs, PostgreSQL walks back through all runs by time, and for a job
# that has none it reads them all. Only the index by job gives this range in this order.
_LAST_OF_JOB = "job_id BETWEEN wanted.key AND wanted.key ORDER BY job_id DESC, created_at DESC"


@dataclass(frozen=True, slots=True)
class JobKey:
    """An imported job may keep its id, so the home belongs to the key."""

    job_id: str
    origin: str = ""


@dataclass(frozen=True, slots=True)
class Place:
    """A point in the history. The runs of one instant are in the order of their ids."""

    at: datetime
    run_id: str = ""


def of_origin(origin: str, table: str = "runs") -> tuple[str, list[str]]:
    """The condition, spelled so that the partial indexes apply, and its parameters."""
    if not origin:
        return f"{table}.origin = ''", []
    return f"{table}.origin <> '' AND {table}.origin = ?", [origin]


def in_batches(ids: Sequence[str]) -> Iterator[tuple[str, Sequence[str]]]:
    """The ids, some at a time, each time with the SQL that makes them the table `wanted`."""
    for start in range(0, len(ids), _IDS_PER_QUERY):
        some = ids[start : start + _IDS_PER_QUERY]
        yield f"WITH wanted (key) AS (VALUES {', '.join(['(?)'] * len(some))})", some


def audited_origins(db: Database) -> list[str]:
    query = "SELECT origin FROM runs WHERE origin <> '' AND origin > ? ORDER BY origin LIMIT 1"
    origins = [""]
    while row := db.row(query, origins[-1:]):
        origins.append(row["origin"])
    return origins[1:]


def job_ids(db: Database, origin: str) -> list[str]:
    """Every job that has a run. Hops from one to the next, where DISTINCT would read them all."""
    here, where = of_origin(origin)
    rows = db.rows(
        f"WITH RECURSIVE hops (key) AS (SELECT MIN(job_id) FROM runs WHERE {here} UNION ALL "
        f"SELECT (SELECT MIN(job_id) FROM runs WHERE {here} AND job_id > hops.key) "
        "FROM hops WHERE key IS NOT NULL) SELECT key FROM hops WHERE key IS NOT NULL",
        where * 2,
    )
    return [row["key"] for row in rows]


def latest_verdicts(db: Database, origin: str, ids: Sequence[str]) -> dict[str, Run]:
    """Each job's newest ended run, looking past slots that an overlap or a pause skipped."""
    ended = f"ended_at IS NOT NULL AND rule NOT IN (?, ?) AND {_LAST_OF_JOB}"
    return _newest(db, origin, ids, ended, (Rule.OVERLAP.value, Rule.PAUSED.value))


def latest_successes(db: Database, origin: str, ids: Sequence[str]) -> dict[str, Run]:
    return _newest(db, origin, ids, f"{SUCCEEDED} AND {_LAST_OF_JOB}", ())


def latest_between(
    db: Database, origin: str, ids: Sequence[str], since: datetime, until: datetime
) -> dict[str, Run]:
    within = "job_id = wanted.key AND created_at >= ? AND created_at < ? ORDER BY created_at DESC"
    return _newest(db, origin, ids, within, (to_ms(since), to_ms(until)))


def unended(db: Database) -> list[Run]:
    return _select(db, "r.ended_at IS NULL", ())


def newest(
    db: Database,
    limit: int,
    job: JobKey | None = None,
    status: Status | None = None,
    before: Place | None = None,
) -> list[Run]:
    conditions = ["1 = 1"]
    values: list[object] = []
    if job:
        here, where = of_origin(job.origin, "r")
        conditions.append(f"{here} AND r.job_id = ?")
        values += [*where, job.job_id]
    if status is Status.RUNNING:
        conditions.append("r.ended_at IS NULL")
    elif status:
        conditions.append("r.status = ?" if job else "r.status <> 'running' AND r.status = ?")
        values.append(status.value)
    if before:
        conditions.append("r.created_at <= ? AND (r.created_at < ? OR r.id < ?)")
        values += [to_ms(before.at), to_ms(before.at), before.run_id]
    # The `+ 0` keeps a search for the few open runs from walking the index of all times.
    time = "r.created_at + 0" if status is Status.RUNNING else "r.created_at"
    order = f"ORDER BY {time} DESC, r.id DESC LIMIT ?"
    return _select(db, f"{' AND '.join(conditions)} {order}", (*values, limit))


def unreviewed(db: Database, since: datetime, limit: int, *, doubtful: bool) -> list[str]:
    """Ids of the unlabelled verdicts that are doubtful, or else unverified; newest first."""
    rows = db.rows(
        f"SELECT r.id FROM runs r {_LABELS} WHERE {_DOUBTFUL if doubtful else _UNVERIFIED} "
        "ORDER BY r.created_at DESC, r.id DESC LIMIT ?",
        (to_ms(since), limit),
    )
    return [row["id"] for row in rows]


def with_deliveries(db: Database, runs: Sequence[Run]) -> list[Run]:
    found = defaultdict(list)
    for wanted, some in in_batches([run.id for run in runs]):
        for row in db.rows(
            f"{wanted} SELECT run_id, channel, state, error, kind FROM outbox "
            "WHERE run_id IN (SELECT key FROM wanted) ORDER BY id",
            some,
        ):
            sent = Delivery(row["channel"], row["state"], row["error"], row["kind"])
            found[row["run_id"]].append(sent)
    return [replace(run, deliveries=tuple(found[run.id])) for run in runs]


def in_full(db: Database, ids: Sequence[str]) -> list[Run]:
    """Whole runs, in this order."""
    found = select_runs(db, f"WHERE id IN ({placeholders(ids)})", ids) if ids else []
    return sorted(found, key=lambda run: ids.index(run.id))


def _newest(
    db: Database, origin: str, ids: Sequence[str], clauses: str, values: Parameters
) -> dict[str, Run]:
    here, where = of_origin(origin)
    return {
        row["job_id"]: _outline(row)
        for wanted, some in in_batches(ids)
        for row in db.rows(
            f"{wanted} {_SELECT} FROM runs r {_LABELS} WHERE r.id IN (SELECT (SELECT id FROM runs "
            f"WHERE {here} AND {clauses} LIMIT 1) FROM wanted)",
            (*some, *where, *values),
        )
    }


def _select(db: Database, clauses: str, values: Parameters) -> list[Run]:
    return list(map(_outline, db.rows(f"{_SELECT} FROM runs r {_LABELS} WHERE {clauses}", values)))


def _outline(row: Row) -> Run:
    label = row["label"] and Label(Status(row["label"]), row["note"], from_ms(row["labelled_at"]))
    return run_of(row, label=label)
