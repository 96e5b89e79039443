"""What the cross-check of slots, runs and messages found."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True, slots=True)
class Mismatch:
    kind: Literal["slot", "message"]
    job: str
    text: str

    def __str__(self) -> str:
        return f"{self.job}: {self.text}"


@dataclass
class CrossCheck:
    due_slots: int = 0  # By the schedules.
    recorded_slots: int = 0  # By the ledger.
    due_messages: int = 0  # One for each run and channel that was to be told.
    sent_messages: int = 0
    pending_messages: int = 0
    held_back: int = 0  # Runs whose notice an incident kept back.
    mismatches: list[Mismatch] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)  # What cannot be compared yet, and why.

    @property
    def clean(self) -> bool:
        return not (self.mismatches or self.pending_messages or self.unchecked)
