"""Runs that were read from other programs' homes, and the records that they are known by."""

from collections.abc import Sequence
from datetime import datetime

from truecron.clock import to_ms
from truecron.ledger.database import Database, placeholders, storable
from truecron.ledger.history import select_runs
from truecron.runs import Run


def find(db: Database, keys: Sequence[str]) -> Run | None:
    known = f"SELECT run_id FROM audited_keys WHERE record_key IN ({placeholders(keys)})"
    found = select_runs(db, f"WHERE id IN ({known}) ORDER BY created_at LIMIT 1", keys)
    return found[0] if found else None


def link(db: Database, keys: Sequence[str], run_id: str) -> None:
    db.execute_many(
        "INSERT INTO audited_keys (record_key, run_id) VALUES (?, ?) ON CONFLICT DO NOTHING",
        [(key, run_id) for key in keys],
    )


def note_deliveries(db: Database, run: Run) -> None:
    """A refusal stands, for the other program may forget it at the job's next run."""
    db.execute_many(
        "INSERT INTO audited_deliveries (run_id, channel, state, error, kind) "
        "VALUES (?, ?, ?, ?, ?) ON CONFLICT (run_id, channel) DO UPDATE "
        "SET state = excluded.state, error = excluded.error "
        "WHERE audited_deliveries.state <> 'dead'",
        [
            (
                run.id,
                storable(each.channel),
                each.state,
                each.error and storable(each.error),
                each.kind,
            )
            for each in run.deliveries
        ],
    )


def unlink(db: Database, run_id: str) -> None:
    db.execute("DELETE FROM audited_keys WHERE run_id = ?", (run_id,))


def open_runs(db: Database, origin: str) -> list[Run]:
    return select_runs(db, "WHERE ended_at IS NULL AND origin = ? ORDER BY created_at", (origin,))


def mark_watched(db: Database, run_id: str) -> bool:
    """True once for a run, whichever scheduler asks."""
    before = db.row(
        "SELECT 1 AS found FROM audited_keys WHERE run_id = ? AND watched = 1", (run_id,)
    )
    db.execute("UPDATE audited_keys SET watched = 1 WHERE run_id = ?", (run_id,))
    return before is None


def settled_keys(db: Database, origin: str, since: datetime) -> frozenset[str]:
    """Of runs that a watch need not read again. One taken for lost may yet turn up."""
    rows = db.rows(
        "SELECT record_key FROM runs JOIN audited_keys ON run_id = id "
        "WHERE created_at >= ? AND origin = ? AND watched = 1 AND status <> 'lost'",
        (to_ms(since), origin),
    )
    return frozenset(row["record_key"] for row in rows)
