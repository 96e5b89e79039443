"""Rules 1 and 2: what is known of an attempt without weighing its prose."""

import re
import signal
from contextlib import suppress
from datetime import timedelta

from truecron.clock import format_span
from truecron.runs import IN_FLIGHT, Evidence, Status, Verdict
from truecron.verdict.case import Case, Undecided
from truecron.verdict.markers import FAILURE_MARKER

# When nobody can be asked whether an attempt's owner lives, this much stillness means it does not.
LOST_AFTER = timedelta(hours=2)

_TIMEOUT_ENDS = frozenset({"timeout", "timed_out"})
_FAILED_ENDS = frozenset(
    {"error", "failed", "cron_failed", "aborted", "content_filter", "refusal", "interrupted"}
)
_TELLING_LINE = re.compile(
    r"error|exception|fatal|panic|fail|denied|refused|not found|no such|cannot|can't|unable"
    r"|invalid|timed out|错误|失败|오류|실패",
    re.I,
)
_LINES_SEARCHED = 40
_TAIL_SEARCHED = 8_000


def lifecycle(case: Case) -> Verdict | Undecided:
    evidence = case.evidence
    if evidence.ended:
        return Undecided("it has ended")
    if evidence.owner_dead:
        return Verdict(Status.LOST, "lifecycle", "its process died before it ended")
    still_ms = evidence.still_ms or 0
    if evidence.owner_dead is None and still_ms > LOST_AFTER // timedelta(milliseconds=1):
        reason = f"it never ended, and has been still for {_span(still_ms)}"
        return Verdict(Status.LOST, "lifecycle", reason)
    return IN_FLIGHT


def hard_failure(case: Case) -> Verdict | Undecided:
    evidence = case.evidence
    if evidence.timed_out or evidence.end_reason in _TIMEOUT_ENDS:
        after = f" after {_span(evidence.duration_ms)}" if evidence.duration_ms else ""
        reason = f"the {evidence.stage or 'run'} timed out{after}"
        if check := _failed_check(evidence):
            reason = f"{reason}; {check[0]}"
        return Verdict(Status.TIMEOUT, "hard_failure", reason, evidence.error or "")
    if fault := _fault(evidence):
        return Verdict(Status.FAILED, "hard_failure", *fault)
    marked = [text for text in (evidence.stdout, case.message) if FAILURE_MARKER in text]
    if marked and evidence.kind != "message":
        return _marked("\n".join(marked))
    return Undecided("no timeout, error, bad exit, failed check or failure marker")


def _marked(message: str) -> Verdict | Undecided:
    from truecron.verdict.prose.mentions import raising_line

    if not (line := raising_line(message, FAILURE_MARKER)):
        quote = next(line for line in message.split("\n") if FAILURE_MARKER in line)
        finding = "the CRON_FAILURE marker appears, quoted or negated"
        return Undecided(finding, doubtful=True, quote=quote)
    # A marker alone on its line is explained by the rest of the message.
    causes = (text.replace(FAILURE_MARKER, "").strip(" \r\n*`:：-") for text in (line, message))
    cause = next(filter(None, causes), "no cause given")
    reason = f"it raised the CRON_FAILURE marker: {cause}"
    return Verdict(Status.FAILED, "hard_failure", reason, line)


def _fault(evidence: Evidence) -> tuple[str, str] | None:
    """The reason and the quote, from the most specific witness."""
    if evidence.error:
        blame = f"provider {evidence.provider}: " if evidence.provider else ""
        return blame + evidence.error, evidence.error
    if evidence.exit_code:
        line = _telling_line(evidence.stderr.strip() or evidence.reply)
        ending = f"the {evidence.stage or 'command'} {_exit(evidence.exit_code)}"
        return f"{ending}: {line}" if line else ending, line
    if check := _failed_check(evidence):
        return check
    for failure in evidence.subagent_failures:
        return f"a sub-agent failed, and that was not made good: {failure}", failure
    said = evidence.reply.strip()
    if evidence.declared == "failed":
        witness = "the agent" if evidence.kind == "agent" else "the job's report"
        return f"{witness} says it failed{': ' if said else ''}{said}", said
    if evidence.end_reason in _FAILED_ENDS:
        return f"the model's turn ended with {evidence.end_reason!r}", said
    if evidence.recorded == "error":
        return "its scheduler recorded an error", said
    return None


def _failed_check(evidence: Evidence) -> tuple[str, str] | None:
    for check in evidence.checks:
        if not check.passed:
            detail = f": {check.detail}" if check.detail else ""
            return f"the {check.kind} check {check.subject} failed{detail}", check.detail
    return None


def _exit(code: int) -> str:
    with suppress(ValueError):
        return f"was killed by {signal.Signals(-code).name}"
    return f"exited with code {code}"


def _telling_line(output: str) -> str:
    """The last line that names a fault, else the last line."""
    lines = [line for line in output[-_TAIL_SEARCHED:].splitlines() if line.strip()]
    latest_first = lines[::-1][:_LINES_SEARCHED]
    telling = (line for line in latest_first if _TELLING_LINE.search(line))
    return next(telling, lines[-1] if lines else "").strip()


def _span(ms: int) -> str:
    return format_span(timedelta(milliseconds=ms))
