import json
import signal
import subprocess
import sys

import psutil
import pytest

from support.models import call, say
from support.waiting import wait_for
from truecron.processes.identity import Identity

pytestmark = pytest.mark.xdist_group("agent")

LOOK = call("code-exec", command="echo first step")
# Leaves a grandchild in a session of its own, names it and the turn's process, and hangs.
DETACH = (
    "from subprocess import DEVNULL, Popen; "
    "print(Popen(['sleep', '600'], start_new_session=True, stdout=DEVNULL).pid)"
)
HANG = call(
    "code-exec",
    command=f'echo $PPID $$ $({sys.executable} -c "{DETACH}") > new; mv new pids; '
    "echo 3 of 9 fetched; exec sleep 600",
)


def hanging_processes(stage, job):
    pids = stage.folder(job) / "pids"
    wait_for(pids.exists, "the tool to start", seconds=120)
    return [int(pid) for pid in pids.read_text().split()]


def all_end(pids):
    return wait_for(lambda: not any(map(Identity.of, pids)), f"the end of {pids}")


def test_a_timeout_ends_the_whole_tree_and_keeps_the_steps_so_far(stage):
    stage.configure(
        '[mcp.mute]\ncommand = ["sh", "-c", "echo $$ > pids; exec sleep 600"]\n'
        '[mcp.brief]\ncommand = ["true"]'
    )
    stage.play(stage.job(say("This warms the forkserver."), tools_allow=["brief"]))
    job = stage.job(LOOK, HANG, timeout_seconds=5)
    with_server = stage.job(LOOK, tools_allow=["mute"], timeout_seconds=5)
    delegating = stage.job(call("subagent", task="Fetch."), HANG, timeout_seconds=5)

    played, *others = stage.play(job, with_server, delegating)

    assert [one.run.status for one in (played, *others)] == ["timeout"] * 3
    assert not any(map(Identity.of, hanging_processes(stage, delegating)))
    assert not any(map(Identity.of, hanging_processes(stage, with_server)))
    assert not any(map(Identity.of, hanging_processes(stage, job)))
    shown = stage.site.json("show", played.run.id)
    assert (shown["model"], shown["usage"]["requests"]) == (job["model"], 2)
    assert "first step" in [event["text"] for event in shown["transcript"]]
    assert "3 of 9 fetched" in stage.told(played)["text"]


def test_cancel_ends_the_tree(stage):
    job = stage.job(HANG)
    ended = stage.start(job)
    pids = hanging_processes(stage, job)

    stage.site.cli("cancel", stage.site.runs(job["name"])[0].id)

    assert ended()[0].run.status == "cancelled"
    assert not any(map(Identity.of, pids))


def test_a_turn_whose_process_dies_fails_and_leaves_nothing_behind(stage):
    job = stage.job(HANG)
    ended = stage.start(job)
    pids = hanging_processes(stage, job)

    psutil.Process(pids[0]).kill()

    assert "process died" in ended()[0].reason
    assert not any(map(Identity.of, pids))


def test_a_turn_dies_with_its_owner_which_frees_its_session_and_keeps_its_transcript(stage):
    holder = stage.job(LOOK, HANG, session="session:relay")
    stage.site.write_jobs(holder)
    owner = stage.site.start("run", holder["name"])
    pids = hanging_processes(stage, holder)
    forkserver = psutil.Process(pids[0]).ppid()
    waiter = stage.job(say("My turn."), session="session:relay")
    ended = stage.start(waiter)

    def is_waiting():
        turns = [run.turn for run in stage.site.runs(waiter["name"]) if run.turn]
        return any(note.source == "session" for turn in turns for note in turn.diagnostics)

    wait_for(is_waiting, "the waiter to say why it waits")

    psutil.Process(forkserver).suspend()  # Even so, it must not stay behind.
    wait_for(lambda: psutil.Process(forkserver).status() == psutil.STATUS_STOPPED, "it to stop")
    owner.stop(signal.SIGKILL)

    assert all_end([forkserver, *pids])
    [played] = ended()
    assert played.run.status == "ok"
    assert "waited for session:relay" in played.diagnostics("session")
    [killed] = stage.site.runs(holder["name"])
    assert "first step" in [event["text"] for event in stage.transcript(killed.id)]


def test_a_stopped_forkserver_is_woken_and_a_dead_one_started_again(stage):
    stage.play(stage.job(say("Before.")))
    [forkserver] = psutil.Process(stage.server.pid).children()

    for mishap in (forkserver.suspend, forkserver.kill):
        mishap()
        assert stage.play(stage.job(say("After."))).run.output == "After."


def test_a_program_that_embeds_truecron_is_not_run_twice_and_loads_no_model_library(
    stage, site, tmp_path
):
    site.write_config(stage.models.config(default=stage.model(say("Embedded."))))
    site.write_jobs({"name": "inner", "prompt": "Report."})
    program = tmp_path / "unguarded.py"
    program.write_text(
        "import json, sys\n"
        "from truecron.home import Home\n"
        "from truecron.operations.context import Context\n"
        "from truecron.operations.running import run_job\n"
        "with Context(Home.locate()) as context:\n"
        "    print(json.dumps([run_job(context, 'inner').output, 'pydantic_ai' in sys.modules]))\n"
    )

    printed = subprocess.check_output([sys.executable, program], env=site.env)

    assert json.loads(printed) == ["Embedded.", False]
    assert len(site.runs()) == 1
