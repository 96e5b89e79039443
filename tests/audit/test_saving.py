import json
import shutil
from datetime import timedelta

import pytest
from click.testing import CliRunner

from support.foreign_homes import NOON, Hermes, OpenClaw, audit_of, reply, tool
from truecron import clock
from truecron.cli import main
from truecron.clock import to_ms

MINUTE, HOUR = timedelta(minutes=1), timedelta(hours=1)


@pytest.fixture
def hermes(tmp_path):
    return Hermes(tmp_path / "hermes")


@pytest.fixture
def save(site):
    def saving(home, **options):
        with site.context() as context:
            return audit_of(home.root, context=context, save=True, **options)

    return saving


def test_saved_runs_equal_the_audited_ones_and_are_saved_once(hermes, site, save):
    hermes.run("a", NOON)
    hermes.run("b", NOON + MINUTE, "[CRON_FAILURE]")
    assert (save(hermes).saved, save(hermes).saved) == (2, 0)
    assert site.runs() == [*audit_of(hermes.root).report.runs]


def test_a_message_that_the_other_program_failed_to_deliver_stays_a_problem(hermes, site, save):
    hermes.run("a", NOON)
    ran = {"last_run_at": NOON + timedelta(seconds=9.5), "last_status": "ok"}
    hermes.job("a", **ran, deliver="telegram", last_delivery_error="chat not found")
    save(hermes)
    hermes.job("a", **ran, deliver="telegram")
    save(hermes)
    report = site.json("report", "--since", f"{NOON:%Y-%m-%d}")
    assert len(report["problem_runs"]) == 1
    assert report["runs"][0]["deliveries"][0]["error"] == "chat not found"


def test_a_run_stays_one_run_as_its_records_expire(hermes, site, save):
    hermes.run("a", NOON)
    (first,) = save(hermes).report.runs
    for expire in (hermes.ledger.unlink, hermes.state.unlink):
        expire()
        assert [run.id for run in save(hermes).report.runs] == [first.id]
    shutil.rmtree(hermes.root / "cron" / "output")
    save(hermes)
    assert site.runs() == [first]


def test_a_run_saved_while_running_is_finished_later(hermes, site, save):
    hermes.execution("a", NOON, "running")
    (running,) = save(hermes).report.runs
    hermes.run("a", NOON)
    assert save(hermes).saved == 1
    assert (running.status, [run.id for run in site.runs(status="ok")]) == ("running", [running.id])
    assert [run.evidence.reply for run in site.runs()] == ["Three orders came in."]


def test_a_run_taken_for_lost_that_ends_after_all_is_added_and_not_rewritten(hermes, site, save):
    hermes.execution("a", NOON, "running")
    for _ in range(2):
        save(hermes, now=NOON + 9 * HOUR)
    hermes.run("a", NOON)
    for _ in range(2):
        save(hermes)
    assert sorted(run.status for run in site.runs()) == ["lost", "ok"]


def test_a_running_mark_becomes_its_entry_or_is_lost_when_none_comes(site, save, tmp_path):
    home = OpenClaw(tmp_path / "openclaw", 2)
    for job in ("queued", "vanished"):
        home.job(job, state={"runningAtMs": to_ms(NOON)})
    save(home)
    for job in ("queued", "vanished"):
        home.job(job)
    home.run("queued", NOON + MINUTE, summary="Done.")
    for now, fate in {NOON + 2 * MINUTE: "running", NOON + 9 * HOUR: "lost"}.items():
        save(home, now=now)
        found = sorted((run.job_id, run.status) for run in site.runs())
        assert found == [("queued", "ok"), ("vanished", fate)]


def test_known_secrets_are_not_saved(hermes, site, save):
    site.home.env_file.write_text("TOKEN=sk-0123456789abcdef")
    leak = "refused sk-0123456789abcdef"
    hermes.session("a", NOON, *tool({"error": leak}), reply(f"[CRON_FAILURE] {leak}"), prompt=leak)
    save(hermes)
    (run,) = site.runs()
    assert "0123456789" not in repr(run)
    assert (run.status, run.output) == ("failed", "[CRON_FAILURE] refused [redacted]")


def test_label_review_replay_and_verify_work_on_saved_runs(hermes, site):
    def printed(*args):
        result = CliRunner().invoke(
            main, ["--home", str(site.home.root), *map(str, args), "--json"]
        )
        return json.loads(result.stdout)

    hermes.run("a", clock.now() - HOUR)
    hermes.run("b", clock.now() - HOUR, "[CRON_FAILURE]")
    ids = {
        run["job_id"]: run["id"] for run in printed("audit", hermes.root, "--all", "--save")["runs"]
    }
    queue = printed("review", "--since", "2d")
    assert {run["id"] for run in queue} == set(ids.values())
    CliRunner().invoke(main, ["--home", str(site.home.root), "label", ids["a"], "failed"])
    replayed = printed("replay")
    assert (replayed["replayed"], replayed["wrong"], replayed["changes"]) == (2, 1, [])
    verified = printed("verify", "a job", "--since", "2d")
    assert (verified["result"], verified["misjudged"]) == ("broken", [ids["a"]])
