"""Phases 1 and 2: run the job, and if it fails and asks for that, try once more."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime

from truecron import clock
from truecron.agent.request import Input
from truecron.agent.turns import Agents
from truecron.execution.attempt import Assignment, Execution, Outcome, blank_evidence
from truecron.jobs.definition import Job
from truecron.ledger import recording
from truecron.ledger.database import Database
from truecron.runner.halting import CANCELLED, Halt
from truecron.runner.recorder import AttemptRecorder
from truecron.runs import Attempt, Evidence, Run, TurnRecord
from truecron.runtime import Runtime
from truecron.verdict.chain import judge

# The scheduler claims a slot this much ahead, so that its commits are done when the slot comes.
LEAD_SECONDS = 0.025


def wants_second_attempt(job: Job, attempts: tuple[Attempt, ...]) -> bool:
    if len(attempts) != 1 or not job.retry_on_failure or not attempts[0].verdict.status.is_failure:
        return False
    # A provider may relent. A spent budget or a missing skill will not.
    evidence = attempts[0].evidence
    return not evidence.lasting or evidence.provider is not None


class Healing:
    """The attempts of one run. `run` always shows how far they have got."""

    def __init__(
        self,
        runtime: Runtime,
        agents: Agents,
        run: Run,
        job: Job,
        halt: Halt,
        echo: Callable[[str], None] | None,
    ) -> None:
        self._runtime = runtime
        self._agents = agents
        self._job = job
        self._halt = halt
        self._echo = echo
        self.run = run
        self.outcomes: list[Outcome] = []

    async def try_job(self, upstream: tuple[Input, ...]) -> None:
        first = Assignment(self.run.id, self._job, upstream=upstream)
        if not self.run.attempts:
            await self._attempt(first)
        if wants_second_attempt(self._job, self.run.attempts) and not self._halt.verdict:
            await self._attempt(self._second(first))

    def _second(self, first: Assignment) -> Assignment:
        failed = self.outcomes[-1] if self.outcomes else None
        use_fallback = self._job.fallback is not None
        agent_failed = failed is not None and failed.printed and _is_agents_fault(failed.evidence)
        return replace(
            first,
            phase=2,
            use_fallback=use_fallback,
            previous_failure=self.run.attempts[0].verdict.reason,
            resume_from=failed if agent_failed and not use_fallback else None,
        )

    async def _attempt(self, assignment: Assignment) -> None:
        attempt = await self._begin(assignment)
        if attempt is None:
            self._halt.pull(CANCELLED)
            return
        recorder = AttemptRecorder(self._runtime, self.run.id, attempt, self._echo)
        if assignment.previous_failure:
            recorder.output(f"\n--- {attempt.kind}, after: {assignment.previous_failure}\n")
        try:
            with self._halt.deadline(self._job.timeout_seconds) as deadline:
                execution = Execution(assignment, self._runtime, self._agents, recorder, deadline)
                outcome = await execution.run()
        finally:
            await recorder.close()
        self.outcomes.append(outcome)
        attempt = self._judged(attempt, outcome, clock.now())
        if self._wants_opinion(attempt):
            attempt = await self._with_opinion(attempt, recorder)
        self._put(attempt)

    async def _begin(self, assignment: Assignment) -> Attempt | None:
        """Commit the attempt before anything is spawned, then wait out the scheduler's lead."""
        run, phase = self.run, assignment.phase
        attempt = Attempt(
            phase,
            "first" if phase == 1 else "fallback" if assignment.use_fallback else "retry",
            clock.now(),
            evidence=replace(blank_evidence(run.id, self._job), ended=False),
        )
        if not await self._runtime.ledger.write(_open_attempt, run, attempt, self._runtime.owner):
            return None
        early = (run.created_at - clock.now()).total_seconds()
        if early > 0:
            await asyncio.sleep(min(early, LEAD_SECONDS))
        attempt = replace(attempt, started_at=clock.now())
        self._put(attempt)
        return attempt

    def _judged(self, attempt: Attempt, outcome: Outcome, now: datetime) -> Attempt:
        evidence = replace(
            outcome.evidence, duration_ms=(now - attempt.started_at) // clock.MILLISECOND
        )
        attempt = replace(attempt, ended_at=now, turn=outcome.turn)
        if self._halt.verdict and evidence.timed_out:
            evidence = replace(evidence, timed_out=False, error=self._halt.verdict.reason)
            return replace(attempt, evidence=evidence, verdict=self._halt.verdict)
        if attempt.phase > 1:
            first = self.run.attempts[0].verdict.reason
            healed = f"worked on the {attempt.kind}; the first attempt failed: {first}"
            evidence = replace(evidence, healed="; ".join(filter(None, (healed, evidence.healed))))
        return replace(attempt, evidence=evidence, verdict=judge(evidence))

    def _wants_opinion(self, attempt: Attempt) -> bool:
        return (
            self._runtime.settings.judge.model is not None
            and _is_agents_word(attempt.evidence)
            and not self._halt.verdict
            and not attempt.verdict.verified
            and attempt.verdict.rule not in ("lifecycle", "hard_failure", "trace", "proof")
        )

    async def _with_opinion(self, attempt: Attempt, recorder: AttemptRecorder) -> Attempt:
        from truecron.execution.opinion import second_opinion

        asking = asyncio.ensure_future(
            second_opinion(
                self._agents, self._runtime.settings, attempt.evidence, steps=recorder.tool_steps
            )
        )
        if not await self._halt.wait(asking):
            return attempt
        opinion, diagnostic = asking.result()
        turn = attempt.turn or TurnRecord()
        if diagnostic:
            turn = replace(turn, diagnostics=(*turn.diagnostics, diagnostic))
        evidence = replace(attempt.evidence, opinion=opinion)
        turn = turn.masked(self._runtime.settings.redact)
        return replace(attempt, evidence=evidence, verdict=judge(evidence), turn=turn)

    def _put(self, attempt: Attempt) -> None:
        attempts = (*self.run.attempts[: attempt.phase - 1], attempt)
        self.run = replace(self.run, attempts=attempts, started_at=attempts[0].started_at)


def _is_agents_word(evidence: Evidence) -> bool:
    return evidence.kind == "agent" and not evidence.gate_closed


def _is_agents_fault(evidence: Evidence) -> bool:
    """A file, a command or an address may be checking the collector's work; the rest cannot."""
    if evidence.kind == "agent" and evidence.stage == "check":
        failed = {check.kind for check in evidence.checks if not check.passed}
        return failed <= {"tool", "output", "not_output"}
    return evidence.stage == "agent"


def _open_attempt(db: Database, run: Run, attempt: Attempt, owner: str) -> bool:
    if attempt.phase == 1:
        may_start = recording.start_run(db, run.id, owner, max(attempt.started_at, run.created_at))
    else:
        may_start = recording.may_go_on(db, run.id, owner)
    if may_start:
        for each in (*run.attempts, attempt):
            recording.save_attempt(db, run.id, each)
    return may_start
