"""What is doubtful about a valid job: it loads, but may not do what its author meant."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from truecron.errors import TruecronError
from truecron.home import Home
from truecron.jobs.definition import COMMAND_TIMEOUT_SECONDS, PROMPT_TIMEOUT_SECONDS, Job
from truecron.jobs.schedule import schedule_of
from truecron.settings import Settings
from truecron.settings.fields import Command
from truecron.settings.tidying import Finding, KeyPath

_AGENT_FIELDS = frozenset(
    {"agent", "model", "fallbacks", "tools_allow", "light_context", "thinking"}
    | {"external_content", "skills", "session", "runner", "budget"}
)
_SHELL_WORDS = frozenset(
    {".", ":", "alias", "case", "cd", "command", "eval", "exec", "exit", "export", "for", "if"}
    | {"read", "set", "source", "time", "trap", "type", "ulimit", "umask", "unset", "until"}
    | {"wait", "while"}
)
# The fields of cron before the day, from the right.
_STEP_RANGES = (("hours", 24), ("minutes", 60), ("seconds", 60))
_PLAIN_WORD = re.compile(r"[\w.~/+@ -]+")
_INTERPRETER = re.compile(r"python[\d.]*|(?:ba|z)?sh|node|ruby|perl|php")


def advice_on(job: Job, settings: Settings, home: Home, now: datetime) -> Iterator[Finding]:
    yield from _on_fields(job)
    yield from _on_audience(job, settings)
    yield from _on_checks(job)
    schedule = schedule_of(job, settings)
    if job.enabled and schedule.kind == "at" and not schedule.next_after(now, now):
        yield _warning("schedule", "this time has passed; if it has not run, catch_up decides now")
    if schedule.kind == "cron":
        yield from _on_steps(job.schedule)
    try:
        env = {name: settings.expand(value) for name, value in job.env.items()}
    except TruecronError as error:
        yield Finding("error", ("env",), str(error))
    else:
        # A job with a queue runs on a worker, whose disk is not this one.
        if not job.queue:
            yield from _on_files(job, home, env.get("PATH"))


def _warning(key: str, message: str) -> Finding:
    return Finding("warning", (key,), message)


def _on_fields(job: Job) -> Iterator[Finding]:
    usual = PROMPT_TIMEOUT_SECONDS if job.prompt else COMMAND_TIMEOUT_SECONDS
    if job.timeout_seconds < usual and not job.message:
        work = "an agent turn" if job.prompt else "a command"
        complaint = f"a timeout of {job.timeout_seconds:g} s may cut off {work} on a slow day"
        yield _warning("timeout_seconds", f"{complaint}; allow at least {usual}")
    if job.fallback and not job.retry_on_failure:
        yield _warning("fallback", "never runs, as retry_on_failure is false")
    if job.fallback_expect and not job.fallback:
        yield _warning("fallback_expect", "has no effect without a fallback")
    if job.message and job.expect:
        yield _warning("expect", "has no effect with a message, which does no work to check")
    if not job.prompt:
        for key in sorted(_AGENT_FIELDS & job.model_fields_set):
            yield _warning(key, "has no effect without a prompt")


def _on_steps(expression: str) -> Iterator[Finding]:
    """A step starts anew with each hour or day, so `*/90` in the minutes means hourly."""
    for field, (unit, size) in zip(expression.split()[-4::-1], _STEP_RANGES, strict=False):
        if (step := re.search(r"/(\d+)", field)) and int(step[1]) > size:
            meant = f"every {step[1]} {unit}"
            complaint = f"{field} does not mean {meant}, as cron counts only to {size}"
            yield _warning("schedule", f"{complaint}; write {meant!r}")


def _on_audience(job: Job, settings: Settings) -> Iterator[Finding]:
    if job.deliver is None and not settings.deliver:
        untold = "of its reports" if settings.alert_channels else "how it went, even if it fails"
        advice = 'name a channel here or in config.toml, or "local" if that is meant'
        yield _warning("deliver", f"nobody will be told {untold}; {advice}")


def _on_checks(job: Job) -> Iterator[Finding]:
    for key, checks in (("expect", job.expect), ("fallback_expect", job.fallback_expect)):
        for index, check in enumerate(checks):
            if check.tool and not job.prompt:
                yield Finding("error", (key, index), "can never pass: only a prompt calls tools")
            if isinstance(check.json_schema, dict):
                yield from _on_schema((key, index, "json_schema"), check.json_schema)


def _on_schema(path: KeyPath, schema: dict[str, object]) -> Iterator[Finding]:
    import jsonschema

    try:
        jsonschema.validators.validator_for(schema).check_schema(schema)
    except jsonschema.SchemaError as error:
        yield Finding("error", path, f"is not a JSON Schema: {error.message}")


def _on_files(job: Job, home: Home, search_path: str | None) -> Iterator[Finding]:
    folder = job.folder(home)
    if job.workdir and not os.path.isdir(folder):
        yield _warning("workdir", f"there is no folder {folder}")
        return
    commands: dict[KeyPath, Command | None] = {
        ("command",): job.command,
        ("fallback",): job.fallback,
        ("status_command",): job.status_command,
        **{("expect", n, "command"): check.command for n, check in enumerate(job.expect)},
    }
    for path, command in commands.items():
        if command and (lack := _lack(command, folder, search_path)):
            yield Finding("warning", path, lack)


def _lack(command: Command, folder: Path, search_path: str | None) -> str | None:
    """What the start of a command needs and will not find. The rest is the shell's business."""
    program, argument, *_ = (*_first_words(command), "", "")
    if program in _SHELL_WORDS or not _PLAIN_WORD.fullmatch(program):
        return None
    if "/" in program:
        file = folder / os.path.expanduser(program)
        if not os.path.isfile(file):
            return f"there is no file {file}"
        return None if os.access(file, os.X_OK) else f"{file} is not executable; use chmod +x"
    if not shutil.which(program, path=search_path):
        return f"there is no program {program!r} on PATH"
    if _INTERPRETER.fullmatch(program) and _PLAIN_WORD.fullmatch(argument) and argument[0] != "-":
        script = folder / os.path.expanduser(argument)
        return None if os.path.exists(script) else f"there is no file {script}"
    return None


def _first_words(command: Command) -> tuple[str, ...]:
    if not isinstance(command, str):
        return command
    words = shlex.shlex(command, posix=True, punctuation_chars=True)
    words.whitespace_split = True
    try:
        program, argument = words.get_token() or "", words.get_token() or ""
    except ValueError:  # Quoting that shlex does not follow and the shell may.
        return ()
    return () if argument == "()" else (program, argument)
