"""Keeping what a run does as it does it, so that a kill loses little."""

import asyncio
import json
import logging
from collections.abc import Callable, Coroutine
from dataclasses import replace
from typing import Any

from truecron.ledger import recording
from truecron.ledger.database import Database
from truecron.ledger.outputs import LOG, TRANSCRIPT
from truecron.processes.capture import cut_notice
from truecron.processes.identity import Identity
from truecron.runs import Attempt, Evidence, TurnRecord
from truecron.runtime import Runtime

log = logging.getLogger(__name__)

LOG_LIMIT = 10_000_000
_LOG_END_KEPT = 64_000
# Most commands end sooner than this, and recovery finds a younger one by its run id.
_PID_WORTH_A_COMMIT_SECONDS = 0.1


class AttemptRecorder:
    def __init__(
        self, runtime: Runtime, run_id: str, attempt: Attempt, echo: Callable[[str], None] | None
    ) -> None:
        self._runtime = runtime
        self._run_id = run_id
        self._attempt = attempt
        self._echo = echo
        self._logged = 0
        self._end_of_log = ""
        self._can_store = True
        self._pid_timer: asyncio.TimerHandle | None = None
        self._writes: list[asyncio.Task[None]] = []
        self.tool_steps: list[dict[str, Any]] = []  # Kept only for a second opinion.

    def output(self, text: str) -> None:
        room = max(0, LOG_LIMIT - self._logged)
        self._logged += len(text)
        if room:
            self._store(LOG, text[:room])
        if len(text) > room:
            self._end_of_log = (self._end_of_log + text[room:])[-_LOG_END_KEPT:]
        if self._echo:
            self._echo(text)

    def command_started(self, pid: int) -> None:
        if self._pid_timer:
            self._pid_timer.cancel()
        self._pid_timer = asyncio.get_running_loop().call_later(
            _PID_WORTH_A_COMMIT_SECONDS, lambda: self._in_background(self.spawned(pid))
        )

    async def spawned(self, pid: int) -> None:
        if process := Identity.of(pid):
            await self._runtime.ledger.write(
                recording.note_process, self._run_id, self._attempt.phase, str(process)
            )

    def transcript(self, event: dict[str, Any]) -> None:
        event = self._runtime.settings.redact.within({**event, "phase": self._attempt.phase})
        self._store(TRANSCRIPT, json.dumps(event, ensure_ascii=False) + "\n")
        if event.get("tool") and self._runtime.settings.judge.model:
            self.tool_steps.append(event)
        if event.get("role") in ("assistant", "tool", "note") and event.get("text"):
            self.output(f"[{event.get('tool') or event['role']}] {event['text'].rstrip()}\n")

    def progress(self, evidence: Evidence, record: TurnRecord) -> None:
        so_far = replace(
            self._attempt.evidence,
            messages=evidence.messages,
            tool_calls=evidence.tool_calls,
            tool_errors=evidence.tool_errors,
        )
        turn = record.masked(self._runtime.settings.redact)
        attempt = replace(self._attempt, evidence=so_far, turn=turn)

        def save(db: Database) -> None:
            recording.save_attempt(db, self._run_id, attempt)

        self._in_background(self._runtime.ledger.write(save))

    async def close(self) -> None:
        if self._pid_timer:
            self._pid_timer.cancel()
        if self._end_of_log:
            cut = self._logged - LOG_LIMIT - len(self._end_of_log)
            self._store(LOG, (cut_notice(cut) if cut else "") + self._end_of_log)
        if self._writes:
            await asyncio.gather(*self._writes)
        await self._runtime.outputs.flush()

    def _in_background(self, write: Coroutine[Any, Any, None]) -> None:
        self._writes.append(asyncio.create_task(write))

    def _store(self, name: str, text: str) -> None:
        try:
            if self._can_store:
                self._runtime.outputs.append(self._run_id, name, text)
        except OSError as error:
            # The verdict does not rest on the log, so the job goes on.
            self._can_store = False
            log.error("cannot keep the output of run %s: %s", self._run_id, error)
