"""How far each job's schedule has been accounted for, and which jobs are paused."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime

from truecron.clock import from_ms, to_ms
from truecron.ledger.database import Database, Row


@dataclass(frozen=True, slots=True)
class Cursor:
    schedule: str  # The schedule's identity; a cursor is of no use to another schedule.
    anchor: datetime  # When that schedule was first seen. `every` counts from here.
    position: datetime  # Every slot up to and including this instant is accounted for.


def every_cursor(db: Database) -> dict[str, Cursor]:
    rows = db.rows("SELECT job_id, schedule, anchor, position FROM cursors")
    return {row["job_id"]: _cursor(row) for row in rows}


def cursor_of(db: Database, job_id: str) -> Cursor | None:
    row = db.row("SELECT * FROM cursors WHERE job_id = ?", (job_id,))
    return _cursor(row) if row else None


def definition_of(db: Database, job_id: str) -> str | None:
    """The snapshot of the job that its cursor was placed for."""
    row = db.row("SELECT definition FROM cursors WHERE job_id = ?", (job_id,))
    return row["definition"] if row else None


def place(
    db: Database, cursors: Mapping[str, Cursor], definitions: Mapping[str, str] | None = None
) -> None:
    known = definitions or {}
    db.execute_many(
        "INSERT INTO cursors (job_id, schedule, anchor, position, definition) "
        "VALUES (?, ?, ?, ?, ?) ON CONFLICT (job_id) DO UPDATE SET schedule = excluded.schedule, "
        "anchor = excluded.anchor, position = excluded.position, "
        "definition = COALESCE(excluded.definition, cursors.definition)",
        [
            (key, c.schedule, to_ms(c.anchor), to_ms(c.position), known.get(key))
            for key, c in cursors.items()
        ],
    )


def drop(db: Database, job_ids: Iterable[str]) -> None:
    db.execute_many("DELETE FROM cursors WHERE job_id = ?", [(key,) for key in job_ids])


def retire(db: Database, given_up: Mapping[str, Cursor]) -> None:
    db.execute_many(
        "INSERT INTO former_anchors (job_id, anchor) VALUES (?, ?) ON CONFLICT DO NOTHING",
        [(key, to_ms(cursor.anchor)) for key, cursor in given_up.items()],
    )


def former_anchors(db: Database, job_id: str) -> list[datetime]:
    rows = db.rows("SELECT anchor FROM former_anchors WHERE job_id = ?", (job_id,))
    return [from_ms(int(row["anchor"])) for row in rows]


def prune(db: Database, before: datetime) -> None:
    db.execute("DELETE FROM former_anchors WHERE anchor < ?", (to_ms(before),))


def advance(db: Database, job_id: str, seen: Cursor, to: datetime) -> bool:
    """Move the cursor, unless somebody else has moved it since it was seen or the job is paused."""
    return bool(
        db.execute(
            "UPDATE cursors SET position = ? WHERE job_id = ? AND schedule = ? AND position = ? "
            "AND NOT EXISTS (SELECT 1 FROM pauses WHERE pauses.job_id = cursors.job_id)",
            (to_ms(to), job_id, seen.schedule, to_ms(seen.position)),
        )
    )


def pauses(db: Database) -> dict[str, datetime]:
    return {row["job_id"]: from_ms(int(row["since"])) for row in db.rows("SELECT * FROM pauses")}


def pause(db: Database, job_id: str, now: datetime) -> bool:
    return bool(
        db.execute(
            "INSERT INTO pauses (job_id, since) VALUES (?, ?) ON CONFLICT DO NOTHING",
            (job_id, to_ms(now)),
        )
    )


def unpause(db: Database, job_id: str) -> bool:
    return bool(db.execute("DELETE FROM pauses WHERE job_id = ?", (job_id,)))


def _cursor(row: Row) -> Cursor:
    return Cursor(row["schedule"], from_ms(row["anchor"]), from_ms(row["position"]))
