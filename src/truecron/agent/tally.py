"""Step 7: the state of a turn, kept step by step."""

from dataclasses import asdict, replace
from typing import Literal

from truecron import clock
from truecron.agent.faults import TurnFault
from truecron.agent.protocol import Answered, Healed, Printing, Result, Said, Step, ToolUsed
from truecron.agent.request import TurnLog, TurnRequest
from truecron.agent.sessions import Effect
from truecron.processes.capture import shortened
from truecron.runs import Diagnostic, Evidence, ToolCall, TurnRecord, Usage

MAX_DIAGNOSTICS = 200
MAX_ENTRY_CHARACTERS = 1_000_000


class Tally:
    """Gathers a turn's evidence, and passes each step on to the log as it happens."""

    def __init__(self, request: TurnRequest, log: TurnLog) -> None:
        self._log = log
        self._evidence = Evidence(
            job=request.job.name, prompt=request.job.prompt or "", stage="agent", ended=False
        )
        self._calls: list[ToolCall] = []
        self._diagnostics: list[Diagnostic] = []
        self._healings: list[str] = []
        self._messages = 0
        self._printing = ""
        self._model: str | None = None
        self.session_key: str | None = None
        self.usage = Usage()
        self.unpriced: list[str] = []
        self.uncounted: list[str] = []
        self.effects: list[Effect] = []

    def note(self, step: Step) -> None:
        match step:
            case Said():
                self._messages += step.role in ("user", "assistant", "tool")
                said = asdict(step) | {"text": shortened(step.text, MAX_ENTRY_CHARACTERS)}
                entry = {name: value for name, value in said.items() if value is not None}
                self._log.transcript({"at": clock.iso(clock.now()), **entry})
                return
            case Answered():
                self._count(step)
            case Printing():
                self._printing = step.tail
                return
            case ToolUsed():
                self._printing = ""
                self._calls.append(step.call)
                self.effects.extend([step.effect] if step.effect else [])
            case Healed():
                self._healings.append(step.how)
            case Diagnostic():
                if step in self._diagnostics or len(self._diagnostics) >= MAX_DIAGNOSTICS:
                    return
                self._diagnostics.append(step)
        self._log.progress(self.evidence, self.record)

    def diagnose(
        self, source: str, message: str, severity: Literal["info", "warning"] = "warning"
    ) -> None:
        self.note(Diagnostic(source, severity, message))

    def conclude(self, result: Result) -> None:
        self._evidence = replace(
            self._evidence,
            reply=result.reply,
            declared=result.declared,
            end_reason=result.end_reason,
            subagent_failures=result.subagent_failures,
        )

    def stop(self) -> None:
        """The deadline came. What a command had printed by then is often the only clue."""
        if self._printing:
            self.note(Said("tool", self._printing, tool="code-exec", ok=False))
        self.note(Said("note", "stopped before the turn had ended", ok=False))
        self._evidence = replace(self._evidence, stderr=self._printing)

    def fail(self, fault: TurnFault) -> None:
        self.note(Said("note", str(fault), ok=False))
        self._evidence = replace(
            self._evidence,
            error=str(fault),
            lasting=fault.lasting,
            provider=fault.provider,
            end_reason=fault.end_reason,
        )

    @property
    def evidence(self) -> Evidence:
        return replace(
            self._evidence,
            messages=self._messages,
            tool_calls=len(self._calls),
            tool_errors=sum(not call.ok for call in self._calls),
            tools=tuple(self._calls),
            healed="; ".join(dict.fromkeys(self._healings)) or None,
        )

    @property
    def record(self) -> TurnRecord:
        # A sum that leaves out some of the requests is not the cost.
        usage = replace(self.usage, cost_usd=None) if self.unpriced else self.usage
        return TurnRecord(self.session_key, self._model, usage, tuple(self._diagnostics))

    def _count(self, answer: Answered) -> None:
        self.usage += answer.usage
        if answer.agent is None:
            self._model = answer.model
        if answer.usage.cost_usd is None and answer.model not in self.unpriced:
            self.unpriced.append(answer.model)
        is_counted = answer.usage.input_tokens or answer.usage.output_tokens
        if not is_counted and answer.model not in self.uncounted:
            self.uncounted.append(answer.model)
