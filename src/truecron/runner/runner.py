"""Taking claimed runs to their end. The same for `serve`, `run`, `exec` and `worker`."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import replace

from truecron import clock
from truecron.agent.request import Input
from truecron.agent.turns import Agents
from truecron.errors import LedgerUnavailable
from truecron.ledger import open_runs
from truecron.ledger.doorbell import rung
from truecron.processes.capture import shortened
from truecron.processes.spawning import OUTPUT_LIMIT
from truecron.runner.claims import Claim
from truecron.runner.closing import close_run, ended
from truecron.runner.halting import CANCELLED, CUT_OFF, SHUT_DOWN, Halt
from truecron.runner.healing import Healing
from truecron.runner.partial_status import gather_partial_status
from truecron.runner.waiting import (
    Capacity,
    Queues,
    awaits_upstream,
    read_upstream,
    skipped_after,
    upstream_patience,
)
from truecron.runs import Rule, Run, Status, Verdict
from truecron.runtime import Runtime

log = logging.getLogger(__name__)

# Long enough for a stopped job's processes to be ended and its verdict written.
_WIND_UP_SECONDS = 15


class Runner:
    def __init__(
        self, runtime: Runtime, echo: Callable[[str], None] | None = None, places: int | None = None
    ) -> None:
        self._runtime = runtime
        self._echo = echo
        self._queues = Queues(runtime)
        self._halts: dict[str, Halt] = {}  # Of every run that it holds.
        self._working: set[str] = set()
        self._closed_with: Verdict | None = None
        self._idle = asyncio.Event()
        self.agents = Agents(runtime)
        self.capacity = Capacity(lambda: places or runtime.settings.max_concurrent)

    async def run(self, claim: Claim) -> Run:
        """Ends in a record and, where one is due, a message, whatever goes wrong on the way.

        The one exception is a run stopped as `CUT_OFF`, whose next step is the cluster's to choose.
        """
        if claim.run.ended_at:
            return claim.run
        halt = self._halts[claim.run.id] = Halt()
        self._idle.clear()
        if self._closed_with:
            halt.pull(self._closed_with)
        try:
            run, partial = await self._conduct_safely(claim, halt)
            if run.verdict != CUT_OFF:
                await close_run(self._runtime, run, claim.job, self._runtime.owner, partial)
            return run
        finally:
            del self._halts[claim.run.id]
            if not self._halts:
                self._idle.set()

    def holds(self, run_id: str) -> bool:
        return run_id in self._halts

    def stop_current(self, verdict: Verdict) -> None:
        for halt in self._halts.values():
            halt.pull(verdict)

    def stop_all(self, verdict: Verdict) -> None:
        """Those that come later too."""
        self._closed_with = verdict
        self.stop_current(verdict)

    async def drain(self, hurry: asyncio.Event) -> None:
        """Start nothing more; let runs end within the config's `drain` or until `hurry`."""
        self._closed_with = SHUT_DOWN
        await asyncio.sleep(0)  # A run that was just launched has yet to enter itself.
        for run_id in self._halts.keys() - self._working:
            self._halts[run_id].pull(SHUT_DOWN)
        if self._halts:
            idle = asyncio.create_task(self._idle.wait())
            hurried = asyncio.create_task(hurry.wait())
            await asyncio.wait(
                (idle, hurried),
                timeout=self._runtime.settings.drain.total_seconds(),
                return_when=asyncio.FIRST_COMPLETED,
            )
            hurried.cancel()
            self.stop_current(SHUT_DOWN)
            await asyncio.wait((idle,), timeout=_WIND_UP_SECONDS)
        await self.agents.close()

    async def obey_cancels_forever(self) -> None:
        """Also stops a run that another machine has taken from this one."""
        runtime = self._runtime
        with runtime.bell.listen(only_others=True) as changed:
            while True:
                if held := dict(self._halts):
                    wanted = await runtime.ledger.read(open_runs.still_wanted, runtime.owner)
                    for run_id in held.keys() - wanted:
                        held[run_id].pull(CANCELLED)
                await rung(changed, runtime.settings.heartbeat.total_seconds())

    async def _conduct_safely(self, claim: Claim, halt: Halt) -> tuple[Run, str]:
        healing = Healing(self._runtime, self.agents, claim.run, claim.job, halt, self._echo)
        try:
            return await self._conduct(claim, healing, halt)
        except LedgerUnavailable:
            raise
        except Exception as bug:
            log.exception("bug while handling run %s", claim.run.id)
            reason = self._runtime.settings.redact(f"truecron itself failed on this run: {bug!r}")
            verdict = Verdict(Status.FAILED, Rule.INTERNAL, reason)
            return ended(healing.run, verdict, clock.now()), ""

    async def _conduct(self, claim: Claim, healing: Healing, halt: Halt) -> tuple[Run, str]:
        upstream = await self._wait_for_others(claim, halt)
        if isinstance(upstream, Verdict):
            return ended(claim.run, upstream, clock.now()), ""
        if await self.capacity.take(halt):
            self._working.add(claim.run.id)
            try:
                if not halt.verdict:
                    await healing.try_job(upstream)
                return await self._conclude(claim, healing, halt)
            finally:
                self._working.discard(claim.run.id)
                self.capacity.give_back()
        return await self._conclude(claim, healing, halt)

    async def _wait_for_others(self, claim: Claim, halt: Halt) -> tuple[Input, ...] | Verdict:
        if claim.must_queue:
            await halt.wait(self._queues.wait_for_own_job(claim.run))
        if not claim.upstream_ids:
            return ()
        in_time = not await self._runtime.ledger.read(awaits_upstream, claim) or await halt.wait(
            self._queues.wait_for_upstream(claim), max(0, upstream_patience(claim, clock.now()))
        )
        if halt.verdict:
            return halt.verdict
        if not in_time:
            waited = f"{claim.job.timeout_seconds:g} s"
            return skipped_after(f"{', '.join(claim.job.after)} had not ended after {waited}")
        return await self._runtime.ledger.read(read_upstream, claim)

    async def _conclude(self, claim: Claim, healing: Healing, halt: Halt) -> tuple[Run, str]:
        run, job = healing.run, claim.job
        verdict = run.attempts[-1].verdict if healing.outcomes else halt.verdict or CANCELLED
        if healing.outcomes:
            last = healing.outcomes[-1]
            collected = last.printed and last.evidence.stage == "collector"
            output = last.printed.stdout if last.printed and collected else last.evidence.reply
            run = replace(run, output=shortened(output, OUTPUT_LIMIT))
        partial = ""
        if job.fallback_delivery and (verdict.status.is_failure or verdict.rule == Rule.SHUTDOWN):
            judged = replace(run, verdict=verdict)
            partial = await gather_partial_status(
                self._runtime, judged, job, healing.outcomes, halt
            )
        return ended(run, verdict, clock.now()), partial
