import re
import signal

import psycopg

from support.cable import Cable
from support.waiting import pid_in, wait_for, wait_until_gone


def hanging_once(tmp_path, name, **fields):
    """Hangs on its first attempt, and on its second waits for the file `go`."""
    pid = tmp_path / f"{name}.pid"
    second = f"touch {pid}.second; until test -e {tmp_path}/go; do sleep 0.05; done; echo mended"
    command = (
        f"if test -e {pid}; then {second}; else echo $$ > {pid}; echo begun; exec sleep 600; fi"
    )
    return {"name": name, "queue": "default", "command": command, **fields}


def begin(desk, tmp_path, *jobs):
    desk.write_jobs(*jobs)
    for job in jobs:
        desk.start("run", job["name"])
    return [pid_in(tmp_path / f"{job['name']}.pid") for job in jobs]


def test_a_killed_workers_runs_are_lost_told_and_retried_elsewhere(cluster, hook, tmp_path):
    desk, doomed = cluster.machine(), cluster.machine().worker()
    plain = hanging_once(tmp_path, "plain", overlap="queue")
    pids = begin(desk, tmp_path, plain, hanging_once(tmp_path, "retried", retry_on_failure=True))
    (tmp_path / "go").touch()
    wait_for(lambda: "begun" in desk.cli("logs", desk.runs("plain")[0].id).stdout)
    cluster.machine().worker("--queue", "default")
    doomed.stop(signal.SIGKILL)

    assert "begun" in hook.expect(job="plain", status="lost")["text"]
    hook.expect("first attempt of retried", kind="system")
    healed = hook.expect("mended", job="retried", status="degraded")
    assert [attempt["status"] for attempt in healed["run"]["attempts"]] == ["lost", "degraded"]
    wait_until_gone(*pids)
    assert desk.json("run", "plain")["status"] == "ok"  # Its lock was freed.


def test_a_thawed_worker_stops_its_run_and_cannot_overwrite_the_verdict(cluster, hook, tmp_path):
    desk, frozen = cluster.machine(), cluster.machine().worker()
    retried = hanging_once(tmp_path, "retried", retry_on_failure=True)
    pids = begin(desk, tmp_path, hanging_once(tmp_path, "plain"), retried)
    spare = cluster.machine().worker()
    frozen.process.send_signal(signal.SIGSTOP)

    hook.expect("fell silent", job="plain", status="lost")
    wait_for((tmp_path / "retried.pid.second").exists)
    frozen.process.send_signal(signal.SIGCONT)
    wait_until_gone(*pids)
    (tmp_path / "go").touch()
    hook.expect("mended", job="retried", status="degraded")

    spare.stop()
    assert desk.json("run", "plain")["status"] == "ok"  # The thawed worker works on.
    assert [run.status for run in desk.runs("plain")] == ["lost", "ok"]


def test_a_worker_that_is_cut_off_stops_its_run_and_says_so_directly(cluster, hook, tmp_path):
    desk = cluster.machine()
    with Cable(cluster.server.port) as cable:
        by_cable = cluster.url.replace(f":{cluster.server.port}/", f":{cable.port}/")
        worker = cluster.machine(url=by_cable).worker()
        (pid,) = begin(desk, tmp_path, hanging_once(tmp_path, "job", retry_on_failure=True))
        cable.pull()
        wait_until_gone(pid)
        hook.expect("PostgreSQL", kind="system")

        (tmp_path / "go").touch()
        cable.is_plugged = True
        first, _ = hook.expect("mended", status="degraded")["run"]["attempts"]
        assert first["status"] == "lost"
        # Back after the whole timeout, its overseer may record the loss before its runner does.
        assert re.search("lost touch|fell silent", first["reason"])
        assert worker.stop() == 0


def test_a_database_crash_loses_no_run_and_no_output(fragile_cluster, hook, tmp_path):
    cluster = fragile_cluster
    site = cluster.machine('serve_queues = ["default"]', worker_timeout="2m")
    script = "echo $$ > pid; echo before; until test -e go; do sleep 0.05; done; echo during"
    site.write_jobs({"name": "job", "schedule": "every 1s", "command": script})
    site.serve()
    pid = pid_in(site.work / "pid")

    cluster.server.stop(signal.SIGQUIT)
    (site.work / "go").touch()
    wait_until_gone(pid)
    hook.expect("PostgreSQL", kind="system")
    cluster.server.start()

    first = site.wait_for_runs("job", "ok", 3)[0]
    assert first.id == site.runs()[0].id
    assert site.cli("logs", first.id).stdout == "before\nduring\n"
    hook.wait(lambda: any(told["run"]["id"] == first.id for told in hook.taken(kind="report")))


def test_a_run_whose_entry_is_gone_is_not_left_running(cluster, hook, tmp_path):
    desk = cluster.machine()
    cluster.machine().worker()
    (pid,) = begin(desk, tmp_path, hanging_once(tmp_path, "job"))
    with desk.context() as context:
        context.db.execute("DELETE FROM procrastinate_jobs")
    hook.expect(job="job", status="lost")
    wait_until_gone(pid)


def test_heartbeats_outlast_a_read_only_spell_and_go_on_through_a_drain(cluster, hook, tmp_path):
    desk, worker = cluster.machine(), cluster.machine('drain = "2m"').worker()
    (tmp_path / "job.pid").write_text("1")
    begin(desk, tmp_path, hanging_once(tmp_path, "job"))
    wait_for((tmp_path / "job.pid.second").exists)
    with psycopg.connect(cluster.url, autocommit=True) as admin:

        def await_beats(count):
            query = "SELECT last_heartbeat FROM procrastinate_workers"
            seen = set()
            wait_for(lambda: seen.add(admin.execute(query).fetchone()) or len(seen) > count)

        admin.execute("CREATE SEQUENCE refusals")
        admin.execute(
            "CREATE FUNCTION refuse_once() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "
            "IF nextval('refusals') = 1 THEN RAISE read_only_sql_transaction; END IF; "
            "RETURN NEW; END $$; CREATE TRIGGER refuse BEFORE UPDATE ON procrastinate_workers "
            "FOR EACH ROW EXECUTE FUNCTION refuse_once()"
        )
        await_beats(2)
        worker.process.terminate()
        await_beats(3)
    (tmp_path / "go").touch()
    hook.expect("mended", status="ok")
    assert worker.wait() == 0


def test_a_database_that_hangs_is_told_of(cluster, hook):
    site = cluster.machine()
    server = site.serve()
    with site.context() as context, context.db.transaction():
        context.db.execute("LOCK TABLE facts, runs, outbox")
        hook.expect("does not answer", kind="system")
    assert server.stop() == 0
