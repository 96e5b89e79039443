"""Chores that no slot sets off: recovery, the session reaper and retention."""

import asyncio
from datetime import datetime

from truecron import clock
from truecron.agent.sessions import reap_sessions
from truecron.ledger import cursors, incidents, outbox
from truecron.ledger.outputs import remove_folder, remove_folders_before
from truecron.ledger.retention import delete_old_runs
from truecron.runtime import Runtime
from truecron.scheduler.recovery import recover

_TIDY_SECONDS = 300


async def recover_forever(runtime: Runtime) -> None:
    """A `run` or `exec` beside the scheduler can be killed too."""
    while True:
        await asyncio.sleep(runtime.settings.heartbeat.total_seconds())
        await recover(runtime)


async def tidy_forever(runtime: Runtime) -> None:
    while True:
        await tidy(runtime, clock.now())
        await asyncio.sleep(min(_TIDY_SECONDS, max(1, runtime.settings.retention.total_seconds())))


async def tidy(runtime: Runtime, now: datetime) -> None:
    ledger, before = runtime.ledger, now - runtime.settings.retention
    await ledger.write(reap_sessions, runtime.settings, now)
    while deleted := await ledger.write(delete_old_runs, before):
        for run_id in deleted:
            await asyncio.to_thread(remove_folder, runtime.home, run_id)
    if ledger.is_shared:  # Another machine may have deleted the runs of this one's folders.
        await asyncio.to_thread(remove_folders_before, runtime.home, before)
    await ledger.write(outbox.prune, before)
    await ledger.write(incidents.prune, before)
    await ledger.write(cursors.prune, before)
