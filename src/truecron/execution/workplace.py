"""Where a job's processes run, and what they are told."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from truecron.errors import TruecronError
from truecron.home import Home
from truecron.jobs.definition import Job
from truecron.processes.deadline import Deadline
from truecron.processes.ending import OWNER_VARIABLE, RUN_ID_VARIABLE
from truecron.processes.identity import Identity
from truecron.processes.spawning import OUTPUT_LIMIT, Finished, run_process
from truecron.redaction import Redactor
from truecron.settings import Settings
from truecron.settings.fields import Command


@dataclass(frozen=True, slots=True)
class Workplace:
    run_id: str
    cwd: Path
    env: dict[str, str]
    run_folder: Path
    settings: Settings

    @classmethod
    def prepare(cls, run_id: str, job: Job, home: Home, settings: Settings) -> "Workplace":
        cwd = job.folder(home)
        if not cwd.is_dir():
            if job.workdir:
                raise TruecronError(f"the workdir {cwd} does not exist")
            home.create()
        run_folder = home.runs / run_id
        run_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        env = {
            **_inherited(),
            **{name: settings.expand(value) for name, value in job.env.items()},
            "PWD": str(cwd),
            RUN_ID_VARIABLE: run_id,
            OWNER_VARIABLE: str(Identity.current()),
            "TRUECRON_JOB": job.name,
            "TRUECRON_HOME": str(home.root),
            "TRUECRON_REPORT": f"{run_folder}/report.json",
        }
        return cls(run_id, cwd, env, run_folder, settings)

    @property
    def redact(self) -> Redactor:
        return self.settings.redact

    def path(self, written: str) -> Path:
        return self.cwd / Path(written).expanduser()

    async def run(
        self,
        command: Command,
        deadline: Deadline,
        *,
        limit: int = OUTPUT_LIMIT,
        on_spawn: Callable[[int], None] | None = None,
        on_output: Callable[[str], None] | None = None,
    ) -> Finished:
        if not isinstance(command, str):
            command = (os.path.expanduser(command[0]), *command[1:])
        try:
            return await run_process(
                command,
                deadline=deadline,
                cwd=self.cwd,
                env=self.env,
                redact=self.redact,
                limit=limit,
                run_id=self.run_id,
                on_spawn=on_spawn,
                on_output=on_output,
            )
        except OSError as error:
            program = error.filename or "the command"
            raise TruecronError(f"could not start {program}: {error.strerror}") from error


def _inherited() -> dict[str, str]:
    # Python holds back what it prints to a pipe, and a timeout would lose it.
    return {"PYTHONUNBUFFERED": "1", **os.environ}
