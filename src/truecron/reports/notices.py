"""Wording what a run has to tell: its report, its failure notice, its recovery."""

import shlex
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from truecron.jobs.definition import Job
from truecron.ledger.incidents import VARIED, Incident
from truecron.reports.actions import action_for
from truecron.reports.causes import cause_of, fingerprint, first_cause_of, one_line
from truecron.reports.overruled import doubted_replies
from truecron.reports.phrasing import Phrases, literal, paragraphs
from truecron.runs import Run, Status
from truecron.settings import Settings
from truecron.verdict.markers import strip_markers

LATE_AFTER = timedelta(seconds=30)
MAX_QUOTED_CHARACTERS = 1500


def report_text(run: Run, settings: Settings) -> str:
    say = Phrases(settings)
    if run.evidence and run.evidence.kind == "message":
        return paragraphs(run.output, _lateness(run, say))
    heading = say("report.heading", mark=run.status.mark, job=literal(run.job), time=_time_of(run))
    if run.verdict.review:
        heading += say("report.review")
    elif not run.verdict.verified:
        heading += say("report.unverified")
    lines = [heading, _lateness(run, say)]
    if run.status is Status.DEGRADED:
        lines += _shortfall(run, settings, say)
    is_agents = run.evidence and run.evidence.kind == "agent"
    report = strip_markers(run.output) if is_agents else run.output.strip("\r\n")
    doubted = [say("report.doubted", reply=it) for it in doubted_replies(run) if it != report]
    return paragraphs("\n".join(filter(None, lines)), report, *doubted)


def failure_text(
    run: Run,
    job: Job | None,
    settings: Settings,
    *,
    last_success: datetime | None,
    partial: str,
    files_at: str,
) -> str:
    say = Phrases(settings)
    unknown = say("common.unknown")
    partial = paragraphs(*doubted_replies(run), partial)
    notice = say(
        "failure.notice",
        job=literal(run.job),
        time=_time_of(run),
        mark="⚠️" if partial.strip() else "❌",
        what=_what_happened(run, say),
        error=_error(run, settings, say),
        last_success=last_success or unknown,
        action=" ".join(settings.redact(_action(run, job, say)).split()),
        files_at=literal(files_at or (job and job.files_at) or run.origin or unknown),
    )
    is_bare = job is not None and not job.fallback_delivery
    return paragraphs(
        notice,
        partial.strip("\r\n"),
        None if is_bare else _quoted_reply(run, partial, settings, say),
        say("failure.recorded_ok", source=run.source) if run.recorded == "ok" else None,
        _lateness(run, say),
    )


def history_text(incident: Incident, in_a_row: int, settings: Settings) -> str:
    """What follows a failure notice that is not the first of its kind."""
    say = Phrases(settings)
    sentences = []
    if incident.told_at:
        sentences.append(say("incident.still", count=incident.failures, since=incident.opened_at))
        if incident.untold > 1:
            sentences.append(say("incident.counted", count=incident.untold - 1))
    else:
        if in_a_row > 1:
            sentences.append(say("incident.in_a_row", count=in_a_row))
        if incident.opened_at > incident.first_seen:
            sentences.append(say("incident.back", since=incident.first_seen))
    if incident.days > 1:
        sentences.append(say.days_running(incident.days))
    if incident.is_flapping:
        sentences.append(say("incident.flapping", span=settings.remind_every))
    if incident.fingerprint == VARIED:
        sentences.append(say("incident.varied"))
    return " ".join(sentences)


def provider_text(provider: str, causes: Mapping[str, str], settings: Settings) -> str:
    """The jobs that one provider has failed. A cause is shown where it differs from the first."""
    say = Phrases(settings)
    first = fingerprint(next(iter(causes.values())))
    jobs = [
        literal(job if fingerprint(cause) == first else f"{job}: {cause}")
        for job, cause in causes.items()
    ]
    heading = say("incident.provider", count=len(jobs), provider=literal(provider))
    return f"{heading}\n{say.listed(jobs)}"


def recovery_text(run: Run, closed: Sequence[Incident], settings: Settings) -> str:
    say = Phrases(settings)
    since = min(incident.opened_at for incident in closed)
    lines = [
        say("recovery.heading", job=literal(run.job), time=_time_of(run)),
        say("recovery.after", count=sum(incident.failures for incident in closed), since=since),
    ]
    if untold := sum(incident.untold for incident in closed):
        lines.append(say("recovery.untold", count=untold))
    causes = [
        say("recovery.cause", cause=literal(incident.cause), count=incident.failures)
        for incident in closed
    ]
    return "\n".join([*lines, say.listed(causes)])


def _time_of(run: Run) -> datetime:
    return run.ended_at or run.created_at


def _short_id(run: Run) -> str:
    """As a command takes it. Only truecron's own ids are random from their start."""
    return shlex.quote(run.id) if run.source else run.id[:8]


def _lateness(run: Run, say: Phrases) -> str | None:
    late = timedelta(milliseconds=run.late_ms or 0)
    return say("report.late", span=late, due=run.scheduled_at) if late >= LATE_AFTER else None


def _shortfall(run: Run, settings: Settings, say: Phrases) -> list[str]:
    reason = cause_of(run.verdict, settings.redact)
    lines = [say("report.degraded", reason=literal(reason))]
    if len(run.attempts) > 1:
        first = run.attempts[0].verdict
        if one_line(first.reason, settings.redact) not in reason:
            lines.append(say("report.first", cause=literal(cause_of(first, settings.redact))))
    return lines


def _what_happened(run: Run, say: Phrases) -> str:
    phase = say(f"phase.{(run.evidence and run.evidence.stage) or 'run'}")
    if run.status in (Status.LOST, Status.MISSED, Status.CANCELLED):
        return say(f"failure.{run.status}", phase=phase)
    return say("failure.retried" if len(run.attempts) > 1 else "failure.failed", phase=phase)


def _error(run: Run, settings: Settings, say: Phrases) -> str:
    cause = literal(cause_of(run.verdict, settings.redact))
    first = first_cause_of(run, settings.redact)
    return say("failure.two_causes", first=literal(first), second=cause) if first else cause


def _action(run: Run, job: Job | None, say: Phrases) -> str:
    if job and job.action_needed:
        return job.action_needed
    providers = (attempt.evidence.provider for attempt in run.attempts)
    step = say(f"action.{action_for(run)}", provider=literal(next(filter(None, providers), "")))
    if run.source or run.trigger == "exec":
        return say("failure.then_show", step=step, run=_short_id(run))
    return say("failure.then_run", step=step, run=_short_id(run), job=shlex.quote(run.job))


def _quoted_reply(run: Run, partial: str, settings: Settings, say: Phrases) -> str | None:
    if not run.evidence or run.evidence.kind != "agent":
        return None
    reply = strip_markers(settings.redact(run.evidence.reply)).strip()
    if not reply or reply in partial or reply in run.verdict.quote:
        return None
    if len(reply) > MAX_QUOTED_CHARACTERS:
        reply = f"{reply[:MAX_QUOTED_CHARACTERS]}… {say('failure.cut', run=_short_id(run))}"
    return "\n".join([say("failure.reply"), *(f"> {line}" for line in reply.splitlines())])
