"""`runs`, `show` and `logs`."""

import textwrap
from collections.abc import Iterable, Iterator
from datetime import tzinfo
from typing import TYPE_CHECKING

import click

from truecron.cli.common import (
    check_option,
    harmless,
    json_option,
    print_json,
    print_table,
    say,
    with_context,
)
from truecron.cli.wording import clipped, deliveries_of, duration_of, moment, status_of, usage_of
from truecron.clock import iso
from truecron.operations.context import Context
from truecron.runs import Run

if TYPE_CHECKING:
    from truecron.operations.history import RunDetail

_REASON_WIDTH = 90
_EVENT_WIDTH = 600


@click.command()
@click.argument("name", required=False)
@click.option("--limit", "-n", type=click.IntRange(1, 10**9), default=20, show_default=True)
@json_option
@check_option
@with_context
def runs(context: Context, name: str | None, limit: int, as_json: bool, check: bool) -> None:
    """List runs, newest first."""
    from truecron.operations.history import recent_runs

    found, zone = recent_runs(context, name, limit), context.settings.zone
    if as_json:
        print_json([run.to_json(zone) for run in found])
    elif found:
        header = ("RUN", "JOB", "WHEN", "TOOK", "STATUS", "DELIVERY", "WHY")
        print_table(header, (_row(run, zone) for run in found))
    else:
        say("No runs yet. `truecron run NAME` runs a job now.")
    if check:
        from truecron.reports.daily.summary import true_status

        if any(true_status(run).is_failure for run in found):
            raise SystemExit(1)


def _row(run: Run, zone: tzinfo) -> tuple[str, ...]:
    return (
        run.id[:8],
        run.job,
        moment(run.created_at, zone),
        duration_of(run),
        status_of(run),
        deliveries_of(run) or "-",
        clipped(run.verdict.reason, _REASON_WIDTH),
    )


@click.command()
@click.argument("run_id", metavar="RUN")
@json_option
@with_context
def show(context: Context, run_id: str, as_json: bool) -> None:
    """Show one run, and why it got its verdict."""
    from truecron.operations.history import show_run

    detail, zone = show_run(context, run_id), context.settings.zone
    if as_json:
        print_json(detail.to_json(zone))
        return
    run = detail.run
    say(f"{status_of(run)} {run.job}")
    for label, value in _facts(run, zone):
        if value:
            say(f"  {label:<10} {value}")
    _section("Verdict chain", _chain(detail))
    _section("Attempts", _attempts(run))
    diagnostics = run.turn.diagnostics if run.turn else ()
    _section("Diagnostics", (f"{d.severity} ({d.source}): {d.message}" for d in diagnostics))
    _section("Deliveries", _deliveries(detail))
    _section("Transcript", _transcript(detail))
    _section("Output", run.output.splitlines())


def _facts(run: Run, zone: tzinfo) -> Iterator[tuple[str, str | None]]:
    yield "Run", run.id
    yield "Why", f"{run.verdict.reason} (rule: {run.verdict.rule})"
    yield "Quote", run.verdict.quote
    if run.verdict.review and not run.label:
        yield "Review", "worth a look: `truecron review`"
    yield "Label", f"{run.label.status} {run.label.note}" if run.label else None
    yield "Source", run.source and f"{run.source} in {run.origin}, recorded {run.recorded}"
    yield "Scheduled", iso(run.scheduled_at, zone)
    yield "Last slot", iso(run.last_slot, zone) if run.slots > 1 else None
    yield "Started", iso(run.started_at, zone)
    yield "Ended", f"{iso(run.ended_at, zone)} ({duration_of(run)})" if run.ended_at else None
    if turn := run.turn:
        yield "Model", turn.model
        yield "Session", turn.session_key
        yield "Usage", usage_of(turn.usage)


def _chain(detail: "RunDetail") -> Iterator[str]:
    for step in detail.chain:
        yield f"{'→' if step.decided else ' '} {step.number}. {step.rule}: {step.finding}"


def _attempts(run: Run) -> Iterator[str]:
    for attempt in run.attempts:
        status, reason = attempt.verdict.status, attempt.verdict.reason
        yield f"{attempt.phase}. {attempt.kind}: {status.mark} {status}, {reason}"
        for check in attempt.evidence.checks:
            outcome = "passed" if check.passed else f"failed, {check.detail}"
            yield f"     check {check.kind} {check.subject}: {outcome}"


def _deliveries(detail: "RunDetail") -> Iterator[str]:
    for sent in detail.run.deliveries:
        yield f"{sent.kind} to {sent.channel}: {sent.state}" + (
            f", {sent.error}" if sent.error else ""
        )
    if detail.held_back:
        yield f"no notice of its own: {detail.held_back}"


def _transcript(detail: "RunDetail") -> Iterator[str]:
    for event in detail.transcript:
        who = " ".join(str(event[key]) for key in ("agent", "role", "tool") if event.get(key))
        failed = " (failed)" if event.get("ok") is False else ""
        text = " ".join(str(event.get("text", "")).split())
        yield f"{who}{failed}: {clipped(text, _EVENT_WIDTH)}"


def _section(title: str, lines: Iterable[str]) -> None:
    if body := "\n".join(lines):
        say(f"\n{title}\n{textwrap.indent(body, '  ')}")


@click.command()
@click.argument("run_id", metavar="RUN")
@click.option("--follow", "-f", is_flag=True, help="Keep printing until the run ends.")
@with_context
def logs(context: Context, run_id: str, follow: bool) -> None:
    """Print what a run has written."""
    from truecron.operations.history import read_log

    for text in read_log(context, run_id, follow=follow):
        click.echo(harmless(text), nl=False)
