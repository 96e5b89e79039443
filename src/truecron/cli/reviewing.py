"""Closing the loop: `review` and `label`, `replay` and `verify`."""

import sys
from datetime import tzinfo
from typing import TYPE_CHECKING

import click

from truecron import clock
from truecron.cli.common import (
    check_option,
    json_option,
    print_json,
    print_table,
    say,
    warn,
    with_context,
)
from truecron.cli.reporting import day_option, since_option
from truecron.errors import UsageError
from truecron.operations import reviewing
from truecron.operations.context import Context
from truecron.reports.daily.periods import choose_period, parse_since
from truecron.reports.daily.summary import is_misjudged
from truecron.runs import Run, Status

if TYPE_CHECKING:
    from truecron.operations.replaying import Replay
    from truecron.operations.verifying import Verification
    from truecron.verdict.chain import RuleSet

LONGEST_SHOWN = 4000  # Characters of a final message; the middle of a longer one is cut.

_QUESTION = "Right? [y]es, or really [o]k, [f]ailed, [d]egraded, quiet; [s]kip, [q]uit: "
_KEYS = {"y": "yes", "o": "ok", "f": "failed", "d": "degraded", "s": "skip", "q": "quit"}


@click.command()
@click.argument("run_id", metavar="RUN")
@click.argument("status", required=False)
@click.option("--note", default="", help="What really happened; reports show it.")
@click.option("--clear", is_flag=True, help="Take the run's label away.")
@json_option
@with_context
def label(
    context: Context, run_id: str, status: str | None, note: str, clear: bool, as_json: bool
) -> None:
    """Record what really happened in a run.

    STATUS is ok, quiet, degraded, failed or any other status of a run that has ended.
    """
    if clear == (status is not None):
        raise click.UsageError("Give either a STATUS, such as ok or failed, or --clear.")
    if status is None:
        run = reviewing.clear_label(context, run_id)
    else:
        run = reviewing.label_run(context, run_id, status, clock.now(), note)
    if as_json:
        print_json(run.to_json(context.settings.zone))
    else:
        say(_label_line(run))


@click.command()
@click.argument("job", required=False)
@day_option
@since_option
@click.option("--unverified", is_flag=True, help="Leave out verdicts that have proof.")
@json_option
@with_context
def review(
    context: Context,
    job: str | None,
    day: str | None,
    since: str | None,
    unverified: bool,
    as_json: bool,
) -> None:
    """Step through a day's verdicts, doubtful ones first.

    Answers are read from standard input, one a line; words after an answer become its note.
    --json lists the queue and asks nothing.
    """
    zone = context.settings.zone
    queue = reviewing.review_queue(context, *choose_period(day, since, zone, clock.now()), job)
    queue = [run for run in queue if not (unverified and run.verdict.verified)]
    if as_json:
        print_json([{**r.to_json(zone), "message": reviewing.final_message(r)} for r in queue])
        return
    labelled = []
    for place, run in enumerate(queue, 1):
        _present(run, f"{place}/{len(queue)}", zone)
        answer, note = _ask()
        if answer == "quit":
            break
        if answer != "skip":
            status = run.status if answer == "yes" else answer
            labelled.append(reviewing.label_run(context, run.id, status, clock.now(), note))
            say(_label_line(labelled[-1]))
        say()
    wrong, left = sum(map(is_misjudged, labelled)), len(queue) - len(labelled)
    summary = f"Reviewed {len(labelled)}, of which {wrong} misjudged; {left} left."
    say(summary if queue else "Nothing to review in this period.")


@click.command()
@click.argument("job", required=False)
@day_option
@since_option
@click.option("--rules", type=click.Choice(["default", "classic"]), default="default")
@json_option
@check_option
@with_context
def replay(
    context: Context,
    job: str | None,
    day: str | None,
    since: str | None,
    rules: "RuleSet",
    as_json: bool,
    check: bool,
) -> None:
    """Judge stored evidence again, and list what would change.

    Uses today's rules and each job's present output patterns, over the whole history unless a
    period is given. Nothing is rewritten. --check exits 1 if a labelled run would be wrong.
    """
    from truecron.operations.replaying import replay_runs

    zone, now = context.settings.zone, clock.now()
    period = (clock.EPOCH, now) if day is since is None else choose_period(day, since, zone, now)
    result = replay_runs(context, *period, job, rules)
    if as_json:
        print_json(result.to_json(zone))
    else:
        _print_replay(result, zone)
    if check and result.wrong:
        raise SystemExit(1)


@click.command()
@click.argument("job", required=False)
@click.option(
    "--since",
    metavar="TIME",
    required=True,
    help="When the fix went in: a time, a day, or a span like 3d.",
)
@json_option
@with_context
def verify(context: Context, job: str | None, since: str, as_json: bool) -> None:
    """Say whether a fix has held over a whole day of real runs.

    The answer is proven (exit 0), not yet or broken (exit 1).
    """
    from truecron.operations.verifying import verify_since

    zone, now = context.settings.zone, clock.now()
    result = verify_since(context, parse_since(since, zone, now), now, job)
    if as_json:
        print_json(result.to_json(zone))
    else:
        _print_verification(result)
    if result.answer != "proven":
        raise SystemExit(1)


def _marked(status: Status) -> str:
    return f"{status.mark} {status}"


def _label_line(run: Run) -> str:
    if run.label is None:
        return f"Run {run.id[:8]} has no label; its verdict is {_marked(run.status)}."
    verdict = f"it was judged {_marked(run.status)}" if is_misjudged(run) else "the verdict agrees"
    return f"Labelled run {run.id[:8]} of {run.job} {_marked(run.label.status)}; {verdict}."


def _present(run: Run, place: str, zone: tzinfo) -> None:
    verdict = run.verdict
    standing = "verified" if verdict.verified else "unverified"
    if verdict.review:
        standing += ", doubtful"
    say(f"[{place}] {run.job}, {clock.local_time(run.created_at, zone)}, run {run.id[:8]}")
    say(f"{_marked(run.status)} ({standing}) by rule {verdict.rule}: {verdict.reason}")
    if verdict.quote:
        say(f"Deciding words: “{verdict.quote}”")
    message, half = reviewing.final_message(run).strip(), LONGEST_SHOWN // 2
    if (excess := len(message) - LONGEST_SHOWN) > 0:
        message = f"{message[:half]}\n[{excess} characters cut]\n{message[-half:]}"
    for line in message.splitlines() or ["(no final message)"]:
        say(f"  │ {line}")


def _ask() -> tuple[str, str]:
    """The answer, spelled out, and its note. The end of the input quits."""
    while True:
        click.echo(_QUESTION, nl=not sys.stdin.isatty())
        line = sys.stdin.buffer.readline().decode("utf-8-sig", errors="replace")
        word, *note = line.split(maxsplit=1) or ["skip" if line else "quit"]
        answer = _KEYS.get(word.lower(), word.lower())
        if answer in (*_KEYS.values(), *reviewing.LABELS):
            return answer, "".join(note).strip()
        fault = f"{word[:40]!r} is not an answer. Write y, s, q or the true status."
        if not sys.stdin.isatty():  # Going on would pair each later answer with the wrong run.
            raise UsageError(fault)
        warn(fault)


def _print_replay(result: "Replay", zone: tzinfo) -> None:
    rows = [
        (
            change.run.id[:8],
            change.run.job,
            clock.local_time(change.run.created_at, zone),
            _marked(change.run.status),
            _marked(change.verdict.status),
            f"{change.run.label.status}: {change.effect}" if change.run.label else "",
            change.verdict.reason,
        )
        for change in result.changes
    ]
    if rows:
        print_table(("RUN", "JOB", "TIME", "WAS", "WOULD BE", "LABEL", "WHY"), rows)
        say()
    say(f"Replayed {result.replayed}; {len(rows)} would change.")
    if result.labelled:
        say(
            f"Labelled: {result.labelled}; {result.turning('turns right')} would turn right, "
            f"{result.turning('turns wrong')} would turn wrong, {result.wrong} wrong in all."
        )
    for note in result.notes:
        say(f"Note: {note}")


def _print_verification(result: "Verification") -> None:
    print_table(
        ("DAY", "✅", "❌", "⏳", "REVIEWED", "MISJUDGED", ""),
        (
            (
                *map(str, (day.day, day.ok, day.failed, day.running, day.reviewed, day.misjudged)),
                "" if day.whole else "part of the day",
            )
            for day in result.days
        ),
    )
    check = result.cross_check
    say()
    say(f"Slots: {check.due_slots} due, {check.recorded_slots} recorded.")
    say(
        f"Messages: {check.due_messages} due, {check.sent_messages} delivered; "
        f"{check.held_back} held back by incidents."
    )
    say()
    say(f"Result: {result.answer}")
    for reason in result.reasons:
        say(f"- {reason}")
    for note in result.notes:
        say(f"Note: {note}")
