"""One attempt: the command, then the agent, then the checks, for as long as each goes well."""

import json
from dataclasses import dataclass, replace
from typing import Protocol

from truecron.agent.request import Input, TurnLog, TurnRequest
from truecron.agent.turns import Agents
from truecron.errors import TruecronError
from truecron.execution.checks import UNFINISHED, run_checks
from truecron.execution.freshness import Baseline
from truecron.execution.report_file import ScriptReport, read_report, set_aside_report
from truecron.execution.workplace import Workplace
from truecron.jobs.definition import Job
from truecron.processes.capture import shortened
from truecron.processes.deadline import Deadline, DeadlineReached
from truecron.processes.spawning import OUTPUT_LIMIT, Finished
from truecron.runs import Evidence, TurnRecord
from truecron.runtime import Runtime
from truecron.settings.fields import Command

# Output that a pattern must search is held whole up to here, though less of it is stored.
SEARCHED_OUTPUT_LIMIT = 32_000_000
STDERR_KEPT = 16_000


class Recorder(TurnLog, Protocol):
    def command_started(self, pid: int) -> None: ...

    def output(self, text: str) -> None: ...


@dataclass(frozen=True, slots=True)
class Outcome:
    evidence: Evidence
    turn: TurnRecord | None = None
    printed: Finished | None = None  # By the command or the collector.
    report: ScriptReport = ScriptReport()  # noqa: RUF009 - frozen
    baseline: Baseline | None = None


@dataclass(frozen=True, slots=True)
class Assignment:
    run_id: str
    job: Job
    phase: int = 1
    use_fallback: bool = False
    upstream: tuple[Input, ...] = ()
    previous_failure: str | None = None
    resume_from: Outcome | None = None  # Its collector did well, so only the agent runs again.


class Execution:
    def __init__(
        self,
        assignment: Assignment,
        runtime: Runtime,
        agents: Agents,
        recorder: Recorder,
        deadline: Deadline,
    ) -> None:
        self._assignment = assignment
        self._runtime = runtime
        self._agents = agents
        self._recorder = recorder
        self._deadline = deadline
        self._job = job = assignment.job
        self._command = job.fallback if assignment.use_fallback else job.command
        self._expect = job.fallback_expect if assignment.use_fallback else job.expect
        self._outcome = Outcome(blank_evidence(assignment.run_id, job))

    async def run(self) -> Outcome:
        """Faults of the job come back as evidence. Only truecron's own are raised."""
        if self._outcome.evidence.kind == "message":
            self._note(reply=self._job.message or "")
            return self._outcome
        try:
            await self._work()
        except DeadlineReached:
            self._note(timed_out=True)
        except (TruecronError, OSError) as error:
            self._note(error=self._runtime.settings.redact(str(error)))
        evidence = self._outcome.evidence
        self._note(
            reply=shortened(evidence.reply, OUTPUT_LIMIT),
            stdout=shortened(evidence.stdout, OUTPUT_LIMIT),
            stderr=evidence.stderr[-STDERR_KEPT:],
            truncated=evidence.truncated or len(evidence.reply) > OUTPUT_LIMIT,
        )
        return self._outcome

    async def _work(self) -> None:
        job, resumed = self._job, self._assignment.resume_from
        place = Workplace.prepare(
            self._assignment.run_id, job, self._runtime.home, self._runtime.settings
        )
        if self._assignment.phase > 1:
            set_aside_report(place)
        if self._assignment.upstream:
            _hand_over(self._assignment.upstream, place)
        named = [job.report_file, *(expected.file for expected in self._expect)]
        baseline = Baseline(place.path(name) for name in named if name)
        if resumed:
            self._outcome = replace(self._outcome, printed=resumed.printed, report=resumed.report)
        elif self._command:
            await self._run_command(self._command, place, baseline)
        # What the collector wrote still counts when only the agent runs again.
        since = resumed.baseline if resumed and resumed.baseline else baseline
        self._outcome = replace(self._outcome, baseline=since)
        if job.prompt and self._may_go_on():
            await self._run_agent(place, baseline)
        if self._expect and self._may_go_on():
            await self._run_checks(place, since)

    def _may_go_on(self) -> bool:
        found = self._outcome.evidence
        return not (
            found.exit_code or found.error or found.gate_closed or found.declared == "failed"
        )

    async def _run_command(self, command: Command, place: Workplace, baseline: Baseline) -> None:
        if self._job.prompt:
            self._note(stage="collector")
        is_searched = not self._job.prompt and any(e.output or e.not_output for e in self._expect)
        printed = await place.run(
            command,
            self._deadline,
            limit=SEARCHED_OUTPUT_LIMIT if is_searched else OUTPUT_LIMIT,
            on_spawn=self._recorder.command_started,
            on_output=self._recorder.output,
        )
        report = read_report(self._job, place, baseline)
        self._outcome = replace(self._outcome, printed=printed, report=report)
        went_well = printed.exit_code == 0 and not printed.stopped
        self._note(
            exit_code=printed.exit_code,
            stderr=printed.stderr,
            declared=report.status,
            error=report.fault if went_well else None,
        )
        if self._job.prompt:
            no_work = report.status == "quiet" or _closes_gate(printed.stdout)
            self._note(gate_closed=went_well and no_work)
        else:
            self._note(
                reply=report.summary or printed.stdout,
                stdout=printed.stdout if report.summary else "",
                truncated=printed.truncated,
                gate_closed=went_well and not self._expect and _closes_gate(printed.stdout),
            )
        if printed.stopped:
            raise DeadlineReached

    async def _run_agent(self, place: Workplace, baseline: Baseline) -> None:
        self._note(stage="agent", stderr="")
        assignment, collected = self._assignment, self._outcome
        inputs = list(assignment.upstream)
        if collected.printed:
            inputs.append(Input("collector output", collected.printed.stdout))
        if reported := f"{collected.report.summary}\n{collected.report.details}".strip():
            inputs.append(Input("collector report", reported))
        request = TurnRequest(
            assignment.run_id,
            assignment.phase,
            self._job,
            tuple(inputs),
            place.cwd,
            place.env,
            assignment.previous_failure,
        )
        evidence, turn = await self._take_turn(request)
        evidence = Evidence.from_json(place.redact.within(evidence.to_json()))
        # A script that the agent ran may have written a report too.
        report = read_report(self._job, place, baseline)
        said = (evidence.declared, report.status, collected.report.status)
        self._outcome = replace(
            collected,
            evidence=evidence,
            turn=turn.masked(place.redact),
            report=report if report != ScriptReport() else collected.report,
        )
        self._note(
            id=assignment.run_id,
            job=self._job.name,
            prompt=collected.evidence.prompt,
            stage="agent",
            error=evidence.error or report.fault,
            declared=next((bad for bad in ("failed", "partial") if bad in said), evidence.declared),
        )
        if self._deadline.reached.done():
            raise DeadlineReached

    async def _take_turn(self, request: TurnRequest) -> tuple[Evidence, TurnRecord]:
        if self._job.runner == "builtin":
            return await self._agents.take_turn(request, self._recorder, self._deadline)
        from truecron.agent.context import prompt_for_runner
        from truecron.execution.installed.running import run_installed

        settings = self._runtime.settings
        return await run_installed(
            self._job,
            await prompt_for_runner(request, settings, self._runtime.home, self._deadline),
            settings=settings,
            cwd=request.cwd,
            env=dict(request.env),
            deadline=self._deadline,
            run_id=request.run_id,
            on_spawn=self._recorder.command_started,
            on_output=self._recorder.output,
        )

    async def _run_checks(self, place: Workplace, baseline: Baseline) -> None:
        evidence = self._outcome.evidence
        checks = await run_checks(self._expect, evidence, place, baseline, self._deadline)
        all_passed = all(check.passed for check in checks)
        self._note(checks=checks, stage=evidence.stage if all_passed else "check")
        if checks[-1].detail == UNFINISHED:
            raise DeadlineReached

    def _note(self, **found: object) -> None:
        evidence = self._outcome.evidence
        if any(getattr(evidence, name) != value for name, value in found.items()):
            evidence = replace(evidence, **found)  # type: ignore[arg-type]
            self._outcome = replace(self._outcome, evidence=evidence)


def blank_evidence(run_id: str, job: Job) -> Evidence:
    """What is known of an attempt before it does anything."""
    if job.prompt:
        return Evidence(run_id, job.name, "agent", job.prompt, stage="agent")
    if job.command:
        return Evidence(run_id, job.name, "command", stage="command")
    return Evidence(run_id, job.name, "message", stage="message")


def _closes_gate(stdout: str) -> bool:
    last_line = stdout.rstrip().rpartition("\n")[2].strip()
    if not last_line.startswith("{"):
        return False
    try:
        return json.loads(last_line).get("wakeAgent") is False
    except (ValueError, RecursionError):
        return False


def _hand_over(upstream: tuple[Input, ...], place: Workplace) -> None:
    path = place.run_folder / "after.md"
    text = "\n\n".join(f"# {entry.label}\n\n{entry.text}" for entry in upstream)
    path.write_text(text, "utf-8", errors="replace")
    place.env["TRUECRON_AFTER"] = str(path)
