"""A job's `expect`: proof that truecron gathers itself, after the work."""

import asyncio
import json
import mmap
import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from truecron.errors import TruecronError
from truecron.execution import schema_check
from truecron.execution.freshness import Baseline
from truecron.execution.workplace import Workplace
from truecron.jobs.definition import CHECK_KINDS, Expectation
from truecron.processes.deadline import Deadline, DeadlineReached
from truecron.processes.ending import RUN_ID_VARIABLE
from truecron.processes.spawning import Finished
from truecron.runs import CheckResult, Evidence
from truecron.settings.fields import Command

REGEX_SECONDS = 5
HTTP_SECONDS = 30
UNFINISHED = "it had not finished when time ran out"
_DETAIL_LIMIT = 300


async def run_checks(
    expectations: Sequence[Expectation],
    evidence: Evidence,
    place: Workplace,
    baseline: Baseline,
    deadline: Deadline,
) -> tuple[CheckResult, ...]:
    """Every check, in order. One that the deadline cuts off is the last, and has failed."""
    results = []
    for expected in expectations:
        try:
            fault = await _fault(expected, evidence, place, baseline, deadline)
        except DeadlineReached:
            fault = UNFINISHED
        kind, subject = _named(expected)
        detail = place.redact(fault or "")[:_DETAIL_LIMIT]
        results.append(CheckResult(kind, place.redact(subject), fault is None, detail))
        if fault is UNFINISHED:
            break
    return tuple(results)


def _named(expected: Expectation) -> tuple[str, str]:
    """Its kind and its subject."""
    kind = next(kind for kind in CHECK_KINDS if getattr(expected, kind) is not None)
    subject = getattr(expected, kind)
    return kind, subject if isinstance(subject, str) else " ".join(subject)


async def _fault(
    expected: Expectation,
    evidence: Evidence,
    place: Workplace,
    baseline: Baseline,
    deadline: Deadline,
) -> str | None:
    if expected.file is not None:
        looking = asyncio.to_thread(_file_fault, expected, expected.file, place, baseline)
        fault = await deadline.bound(looking)
        if fault is None and expected.json_schema is not None:
            path = place.path(expected.file)
            fault = await _schema_fault(path, expected.json_schema, place, deadline)
        return fault
    if expected.command is not None:
        return await _command_fault(expected.command, place, deadline)
    if expected.http is not None:
        return await deadline.bound(_http_fault(expected))
    if expected.tool is not None:
        return _tool_fault(expected.tool, evidence)
    result = await deadline.bound(
        asyncio.to_thread(check_output, expected, checked_text(expected, evidence))
    )
    if result.passed and result.kind == "not_output" and evidence.truncated:
        return "the output is too long to be searched whole"
    return None if result.passed else result.detail


def checked_text(expected: Expectation, evidence: Evidence) -> str:
    """A script's stderr can show a failure, but does not prove a success."""
    counts_stderr = expected.not_output is not None and evidence.kind == "command"
    parts = (evidence.reply, evidence.stdout, evidence.stderr if counts_stderr else "")
    return "\n".join(filter(None, parts))


def check_output(expected: Expectation, text: str) -> CheckResult:
    import regex

    kind, pattern = _named(expected)
    text = text.replace("\r\n", "\n")
    try:
        match = regex.search(pattern, text, regex.MULTILINE, timeout=REGEX_SECONDS, concurrent=True)
    except TimeoutError:
        return _result(kind, pattern, f"the pattern took more than {REGEX_SECONDS} s")
    if kind == "output":
        return _result(kind, pattern, None if match else "nothing in the output matches")
    if not match:
        return _result(kind, pattern, None)
    line_start = max(text.rfind("\n", 0, match.start()) + 1, match.start() - 100)
    line = text[line_start : line_start + _DETAIL_LIMIT].partition("\n")[0]
    return _result(kind, pattern, f"the output has: {line.strip()}")


def _result(kind: str, subject: str, fault: str | None) -> CheckResult:
    return CheckResult(kind, subject, fault is None, fault or "")


def _file_fault(
    expected: Expectation, written: str, place: Workplace, baseline: Baseline
) -> str | None:
    path = place.path(written)
    try:
        status = path.stat()
        if not baseline.is_fresh(path):
            written_at = datetime.fromtimestamp(status.st_mtime, place.settings.zone)
            dated = written_at.isoformat(" ", "seconds")
            return f"stale: it dates from {dated} and was not written during this attempt"
        if status.st_size < (expected.min_bytes or 0):
            return f"it has {status.st_size} bytes, fewer than {expected.min_bytes}"
        if (expected.contains or expected.json_schema is not None) and not path.is_file():
            return "it is not a regular file"
        if expected.contains and not (status.st_size and _holds(path, expected.contains)):
            return f"it does not contain {expected.contains!r}"
    except OSError as error:
        if isinstance(error, FileNotFoundError) and error.filename == str(path):
            return "it does not exist"
        return f"{error.filename} cannot be read: {error.strerror}"
    return None


def _holds(path: Path, text: str) -> bool:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return content.find(text.encode()) != -1


async def _schema_fault(
    path: Path, schema: dict[str, Any] | str, place: Workplace, deadline: Deadline
) -> str | None:
    if isinstance(schema, str):
        schema_file = place.path(schema)
    else:
        schema_file = place.run_folder / "schema.json"
        schema_file.write_text(json.dumps(schema))
    # Not the job's environment, which may be that of another Python.
    env = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), RUN_ID_VARIABLE: place.run_id}
    program = (sys.executable, "-P", schema_check.__file__, str(path), str(schema_file))
    finished = await replace(place, env=env).run(program, deadline)
    if finished.stopped:
        raise DeadlineReached
    if finished.exit_code:
        return f"it could not be validated: {_how_it_failed(finished)}"
    return finished.stdout or None


async def _command_fault(command: Command, place: Workplace, deadline: Deadline) -> str | None:
    try:
        finished = await place.run(command, deadline)
    except TruecronError as error:
        return str(error)
    if finished.stopped:
        raise DeadlineReached
    return None if finished.exit_code == 0 else _how_it_failed(finished)


def _how_it_failed(finished: Finished) -> str:
    last_line = (finished.stderr.strip() or finished.stdout.strip()).rpartition("\n")[2]
    return f"it exited {finished.exit_code}" + (f": {last_line}" if last_line else "")


async def _http_fault(expected: Expectation) -> str | None:
    import httpx

    try:
        async with (
            httpx.AsyncClient(timeout=HTTP_SECONDS, follow_redirects=True) as client,
            client.stream("GET", expected.http or "") as response,
        ):
            return None if response.is_success else f"it answered HTTP {response.status_code}"
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        return f"it could not be reached: {str(error) or type(error).__name__}"


def _tool_fault(name: str, evidence: Evidence) -> str | None:
    calls = [call for call in evidence.tools if call.name == name]
    if any(call.ok for call in calls):
        return None
    return f"every call failed: {calls[-1].error}" if calls else "it was never called"
