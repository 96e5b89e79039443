"""Who is told what when a run ends, or when truecron has a problem of its own.

Everything here is called inside a transaction, and returns the messages that had no channel.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal

from truecron.agent.budget import budget_day
from truecron.jobs.definition import Job
from truecron.ledger import history, incidents
from truecron.ledger.database import Database
from truecron.reports import notices
from truecron.reports.causes import cause_of, fingerprint, fingerprint_of, one_line
from truecron.reports.overruled import doubted_replies, was_cleared, would_be_degraded
from truecron.reports.phrasing import Phrases, paragraphs
from truecron.reports.system import mended_text, untold_text
from truecron.runner import incidents as tracking
from truecron.runner.posting import ProviderFault, post, post_about_provider
from truecron.runner.spacing import is_first_of_day, take_turn
from truecron.runs import Message, Run, Status
from truecron.settings import Settings


def announce(
    db: Database,
    run: Run,
    job: Job | None,
    settings: Settings,
    now: datetime,
    *,
    partial: str = "",
    files_at: str = "",
    channels: Sequence[str] | None = None,
) -> list[Message]:
    """`channels` stand in for the job's. Without a job, only problems are told."""
    if channels is None:
        channels = job.channels(settings) if job else ()
    ending = _Ending(db, run, job, settings, now, channels, partial, files_at)
    if run.status.is_good:
        return ending.tell_recovery() + ending.tell_report()
    if run.status.is_failure:
        return ending.tell_failure()
    if run.verdict.rule == "shutdown":
        return ending.tell_interruption()
    return []


def announce_system(
    db: Database, settings: Settings, now: datetime, key: str, text: str
) -> list[Message]:
    """Tell `alerts` of a problem that stays an open incident until `resolve_system` ends it."""
    cause = one_line(text, settings.redact)
    seen = tracking.sighting(incidents.SYSTEM, key, "truecron", cause, fingerprint(cause), now)
    incident, in_a_row = tracking.count_in(db, seen, settings)
    if tracking.why_not_told(incident, settings.remind_every, now):
        incidents.save(db, incident)
        return []
    incidents.save(db, tracking.told(incident, now))
    problem = Phrases(settings)("system.problem", text=text)
    past = notices.history_text(incident, in_a_row, settings) if incident.told_at else None
    message = Message("system", paragraphs(problem, past))
    return post(db, settings, now, message, settings.alert_channels)


def resolve_system(db: Database, settings: Settings, now: datetime, key: str) -> list[Message]:
    ended = incidents.open_of(db, incidents.SYSTEM, key)
    tracking.close(db, ended, now)
    if not any(incident.told_at for incident in ended):
        return []
    message = Message("recovery", mended_text(ended, settings))
    return post(db, settings, now, message, settings.alert_channels)


def announce_event(
    db: Database, settings: Settings, now: datetime, key: str, text: str
) -> list[Message]:
    """Tell `alerts` of something that is over once it has happened. Repeats are counted."""
    untold = take_turn(db, settings, now, key, [fingerprint(one_line(text, settings.redact))])
    if untold is None:
        return []
    event = Phrases(settings)("system.problem", text=text)
    message = Message("system", paragraphs(event, untold_text(untold, settings)))
    return post(db, settings, now, message, settings.alert_channels)


@dataclass(frozen=True, slots=True)
class _Ending:
    db: Database
    run: Run
    job: Job | None
    settings: Settings
    now: datetime
    channels: Sequence[str]
    partial: str
    files_at: str

    def tell_report(self) -> list[Message]:
        if self.run.status is Status.DEGRADED or was_cleared(self.run):
            audience = self._problem_channels
        elif self.run.status is Status.OK and self.job and self.job.notify == "always":
            audience = self.channels
        else:
            return []
        text = notices.report_text(self.run, self.settings)
        return self._post(self._message("report", text), audience)

    def tell_recovery(self) -> list[Message]:
        ended = incidents.open_of(self.db, self.run.origin, self.run.job_id)
        if any(tracking.is_settling(incident, self.settings, self.now) for incident in ended):
            return []
        tracking.close(self.db, ended, self.now)
        if not any(incident.told_at for incident in ended):
            return []
        text = notices.recovery_text(self.run, ended, self.settings)
        return self._post(self._message("recovery", text), self._problem_channels)

    def tell_interruption(self) -> list[Message]:
        message = self._message("failure", self._failure_notice())
        return self._post(message, self._problem_channels)

    def tell_failure(self) -> list[Message]:
        incident, in_a_row = tracking.count_in(self.db, self._sighting(), self.settings)
        why_not = self._why_not_told(incident, in_a_row)
        channels = () if why_not else self._unaware_channels()
        if not channels:
            incidents.save(self.db, incident)
            incidents.hold_back(self.db, self.run.id, why_not or "the spent budget was told today")
            return self._tell_doubted_report()
        incidents.save(self.db, tracking.told(incident, self.now))
        past = notices.history_text(incident, in_a_row, self.settings)
        is_reminder = incident.told_at and self._spacing
        text = paragraphs(self._failure_notice(), past)
        message = self._message("reminder" if is_reminder else "failure", text)
        provider = self.run.evidence.provider if self.run.evidence else None
        if not provider or not self._spacing or doubted_replies(self.run):
            return self._post(message, channels) + self._tell_doubted_report(told=channels)
        fault = ProviderFault(provider, incident.cause, self.run.id)
        return post_about_provider(self.db, self.settings, self.now, message, channels, fault)

    def _tell_doubted_report(self, told: Sequence[str] = ()) -> list[Message]:
        """What holds back an alert must not let a judge model hold back a report."""
        if not doubted_replies(self.run):
            return []
        if would_be_degraded(self.run):
            audience = self._problem_channels
        elif self.job and self.job.notify == "always":
            audience = self.channels
        else:
            return []
        untold = [name for name in audience if name not in told]
        if told and not untold:
            return []
        return self._post(self._message("report", self._failure_notice()), untold)

    def _why_not_told(self, incident: incidents.Incident, in_a_row: int) -> str | None:
        if self.job and in_a_row < self.job.alert_after:
            return "the job has not yet failed `alert_after` times in a row"
        return tracking.why_not_told(incident, self._spacing, self.now)

    def _unaware_channels(self) -> Sequence[str]:
        """A daily budget stays spent until midnight, so each channel hears of it once a day."""
        channels = self._problem_channels or ("local",)
        topic = {
            "daily_budget": f"budget of {self.run.job_id}",
            "shared_daily_budget": "shared budget",
        }.get((self.run.evidence and self.run.evidence.end_reason) or "")
        if topic is None:
            return channels
        today = budget_day(self.settings, self.now)
        return [name for name in channels if is_first_of_day(self.db, f"{topic}:{name}", today)]

    @property
    def _spacing(self) -> timedelta:
        # A lost run may have left work half done, which no earlier notice can have covered.
        return timedelta() if self.run.status is Status.LOST else self.settings.remind_every

    @property
    def _problem_channels(self) -> Sequence[str]:
        return (*self.channels, *self.settings.alert_channels)

    def _sighting(self) -> incidents.Incident:
        run, redact = self.run, self.settings.redact
        cause, key = cause_of(run.verdict, redact), fingerprint_of(run, redact)
        seen = tracking.sighting(run.origin, run.job_id, run.job, cause, key, self.now)
        return replace(seen, run_id=run.id, in_jobs_file=run.trigger not in ("exec", "audit"))

    def _failure_notice(self) -> str:
        return notices.failure_text(
            self.run,
            self.job,
            self.settings,
            last_success=history.last_success(self.db, self.run.job_id, self.run.origin),
            partial=self.partial,
            files_at=self.files_at,
        )

    def _message(
        self, kind: Literal["report", "failure", "reminder", "recovery"], text: str
    ) -> Message:
        run = self.run
        return Message(kind, text, run.job, run.status, run.to_json(self.settings.zone))

    def _post(self, message: Message, channels: Sequence[str]) -> list[Message]:
        return post(self.db, self.settings, self.now, message, channels)
