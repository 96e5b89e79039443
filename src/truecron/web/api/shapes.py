"""The API's documents, for OpenAPI. Answers are the same JSON that the commands print."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from truecron.runs import Status


class Refusal(BaseModel):
    error: str = Field(description="What is wrong, and where possible how to mend it.")


class Health(BaseModel):
    healthy: bool
    state: Literal["running", "stalled", "dead", "stopped", "never", "unreadable"]


class Concern(BaseModel):
    level: Literal["warning", "bad"]
    topic: Literal["scheduler", "files", "jobs", "incidents", "outbox", "alerts"]
    text: str
    remedy: str


class Overview(BaseModel):
    level: Literal["good", "warning", "bad"]
    concerns: list[Concern] = Field(description="The gravest first.")
    scheduler: str
    last_beat: datetime | None
    jobs: int
    failing: list[str]
    problems: list[str]
    open_incidents: int
    counts_24h: dict[Status, int]
    undelivered: int


class Job(BaseModel):
    name: str
    id: str
    schedule: str
    timezone: str
    after: list[str]
    enabled: bool
    paused: bool
    next_run_at: datetime | None
    last_run_id: str | None
    last_run_at: datetime | None
    last_status: Status | None
    last_verified: bool | None
    last_label: Status | None


class JobDetail(Job):
    definition: dict[str, Any] = Field(description="As written, with the values of `env` masked.")


class SavedJob(BaseModel):
    name: str
    id: str
    schedule: str
    in_words: str
    timezone: str
    next_runs: list[datetime]
    warnings: list[str]


class Removal(BaseModel):
    warnings: list[str]


class Verdict(BaseModel):
    status: Status
    rule: str
    reason: str
    quote: str
    verified: bool = Field(description="A check or an exit code proves the status.")
    review: bool = Field(description="The verdict is doubtful.")


class Check(BaseModel):
    kind: str
    subject: str
    passed: bool
    detail: str


class Attempt(Verdict):
    phase: int
    kind: Literal["first", "retry", "fallback"]
    stage: str | None
    exit_code: int | None
    started_at: datetime
    ended_at: datetime | None
    checks: list[Check]


class Delivery(BaseModel):
    channel: str
    state: Literal["pending", "sent", "dead"]
    error: str | None
    kind: str


class Usage(BaseModel):
    requests: int
    input_tokens: int
    output_tokens: int
    cost_usd: float | None = Field(description="Null if the price is unknown.")


class Run(Verdict):
    id: str
    job: str
    job_id: str
    trigger: str
    scheduled_at: datetime | None
    started_at: datetime | None
    ended_at: datetime | None
    late_ms: int | None
    slots: int = Field(description="More than 1 for a stretch of missed or paused slots.")
    last_slot: datetime | None
    output: str
    label: Status | None = Field(description="What a person says really happened.")
    attempts: list[Attempt]
    deliveries: list[Delivery]
    session_key: str | None = None
    model: str | None = None
    usage: Usage | None = None
    diagnostics: list[dict[str, str]] = []
    source: str | None = Field(None, description="Of an audited run: `hermes` or `openclaw`.")
    origin: str | None = None
    recorded: str | None = None


class Step(BaseModel):
    number: int
    rule: str
    finding: str
    decided: bool


class RunDetail(Run):
    chain: list[Step]
    evidence: dict[str, Any] | None
    transcript: list[dict[str, Any]]
    held_back: str | None = Field(description="Why a failure sent no notice of its own.")


class Incident(BaseModel):
    id: int
    job: str
    job_id: str
    origin: str
    state: Literal["open", "flapping", "acknowledged", "snoozed", "resolved", "removed"]
    cause: str
    failures: int
    untold: int
    days: int
    run_id: str | None
    first_seen: datetime
    opened_at: datetime
    last_seen: datetime
    told_at: datetime | None
    snoozed_until: datetime | None
    closed_at: datetime | None


class Message(Delivery):
    id: int
    job: str | None
    run_id: str | None
    tries: int
    parts_sent: int
    created_at: datetime
    next_try_at: datetime | None
    sent_at: datetime | None


class MessageDetail(Message):
    text: str


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class NewLabel(_Request):
    status: str = Field(description="Any status but `running`.")
    note: str = ""


class Snooze(_Request):
    span: str = Field(examples=["4h"], description="`0s` undoes a snooze or an acknowledgement.")
