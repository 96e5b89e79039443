"""An attempt on its way through the chain, and what a rule may say of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from truecron.runs import Evidence, Verdict
from truecron.verdict import markers

if TYPE_CHECKING:
    from truecron.verdict.prose.outcome import Suspicion


class Reply(NamedTuple):
    """A final message's prose, with what bears on how it is read."""

    text: str
    truncated: bool = False
    struggled: bool = False


class Case:
    """The evidence, with its final message read as prose once and only when asked for."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.message = markers.without_reasoning(evidence.reply)
        self.silent_token = markers.silent_token(self.message)

    @cached_property
    def suspicion(self) -> "Suspicion | None":
        return _suspicions([self])[0]

    @property
    def reply(self) -> Reply:
        text = markers.without_silent_tokens(self.message)
        return Reply(text, self.evidence.truncated, self._struggled)

    @property
    def _struggled(self) -> bool:
        """Most tool calls failed, or the last one did."""
        if not (calls := self.tool_calls):
            return False
        return 2 * self.tool_errors > calls or any(not it.ok for it in self.evidence.tools[-1:])

    @property
    def tool_calls(self) -> int | None:
        if self.evidence.tool_calls is not None:
            return self.evidence.tool_calls
        return len(self.evidence.tools) or None

    @property
    def tool_errors(self) -> int:
        return self.evidence.tool_errors or sum(not call.ok for call in self.evidence.tools)


def read_together(cases: Sequence[Case]) -> None:
    """Ahead of the rules, since the network reads many replies faster than one by one."""
    if agents := [case for case in cases if case.evidence.kind == "agent"]:
        for case, found in zip(agents, _suspicions(agents), strict=True):
            case.suspicion = found


def _suspicions(cases: Sequence[Case]) -> "list[Suspicion | None]":
    # Imported late: a scheduler that runs only commands never loads the network.
    from truecron.verdict.prose.outcome import suspect_all

    return suspect_all([case.reply for case in cases])


@dataclass(slots=True)
class Undecided:
    """A rule has no answer. If it is `doubtful`, a person should look at the `quote`."""

    finding: str
    doubtful: bool = False
    quote: str = ""


Rule = Callable[[Case], Verdict | Undecided]
