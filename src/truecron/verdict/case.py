"""An attempt on its way through the chain, and what a rule may say of it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING

from truecron.runs import Evidence, Verdict
from truecron.verdict import markers

if TYPE_CHECKING:
    from truecron.verdict.prose.outcome import Suspicion


class Case:
    """The evidence, with its final message read as prose once and only when asked for."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.message = markers.without_reasoning(evidence.reply)
        self.silent_token = markers.silent_token(self.message)

    @cached_property
    def suspicion(self) -> "Suspicion | None":
        text = markers.without_silent_tokens(self.message)
        return _reader()(text, self.evidence.truncated, self._struggled)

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


@cache
def _reader() -> "Callable[[str, bool, bool], Suspicion | None]":
    """Imported late: a scheduler that runs only commands never loads the network."""
    from truecron.verdict.prose.outcome import suspect

    return suspect


@dataclass(slots=True)
class Undecided:
    """A rule has no answer. If it is `doubtful`, a person should look at the `quote`."""

    finding: str
    doubtful: bool = False
    quote: str = ""


Rule = Callable[[Case], Verdict | Undecided]
