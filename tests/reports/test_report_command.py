import os
import shlex
import signal
import sys
from datetime import UTC, date, datetime, timedelta

import pytest

from support.history import past_run
from support.waiting import pid_in
from truecron.jobs.definition import Job
from truecron.ledger.history import last_success
from truecron.ledger.outlines import latest_successes
from truecron.ledger.recording import add_run
from truecron.operations.browsing import log_piece, one_run, run_page
from truecron.operations.overview import overview
from truecron.operations.reporting import make_report
from truecron.operations.timeline import timeline
from truecron.reports.daily import day_bounds

NOON = datetime(2026, 5, 4, 12, tzinfo=UTC)
HOUR = timedelta(hours=1)


def report_on(site, day):
    with site.context() as context:
        return make_report(context, *day_bounds(day, context.settings.zone), NOON)


def test_the_config_sets_zone_and_language_and_only_check_changes_the_exit_code(
    site, db, cli, cli_json
):
    site.write_config('timezone = "Asia/Seoul"\nlang = "ko"')
    add_run(db, past_run("수집\x1b[2J", NOON + 4 * HOUR, "failed"))
    add_run(db, past_run("day before", NOON + 2 * HOUR))

    text = cli("report", "--day", "2026-05-05").stdout
    assert "❌ 01:00 수집" in text
    assert "합계: ✅0 성공 / ❌1 실패 / ⏳0 실행 중" in text
    assert "\x1b" not in text

    document = cli_json("report", "--day", "2026-05-05", "--check", code=1)
    assert document["problem_runs"] == [run["id"] for run in document["runs"]]
    assert document["counts"]["failed"] == 1

    good = cli("report", "--day", "2026-05-04", "--check", "--lang", "zh", "--markdown")
    assert good.stdout.startswith("## 每日报告：2026-05-04")


def test_a_job_that_makes_the_report_is_left_out_of_it(site, cli):
    command = f"{shlex.quote(sys.executable)} -m truecron report --since 1h"
    site.write_jobs({"name": "reporter", "command": command, "deliver": []})
    assert "✅0 ok / ❌0 failed / ⏳0 running" in site.json("run", "reporter")["output"]
    from_outside = cli("report", "--since", "1h")
    assert "✅1 ok / ❌0 failed / ⏳0 running" in from_outside.stdout
    assert "No scheduler is running" in from_outside.stderr


@pytest.mark.parametrize("schedule", ["0 * * * *", "every 1h"])
def test_each_day_shows_its_share_of_a_long_missed_stretch(site, db, schedule):
    site.write_config('timezone = "America/New_York"')
    first = datetime(2026, 3, 7, 17, tzinfo=UTC)
    stretch = past_run("a", first, "missed", slots=41, last_slot=first + 40 * HOUR)
    add_run(db, stretch, definition=Job(name="a", schedule=schedule).snapshot())
    missed = [report_on(site, date(2026, 3, day)).counts["missed"] for day in range(6, 11)]
    assert missed == [0, 12, 23, 6, 0]
    (share,) = report_on(site, date(2026, 3, 8)).runs
    assert share.verdict.reason.endswith("23 of them in this period")
    with site.context() as context:
        assert timeline(context, date(2026, 3, 8), NOON).tally.failures == 1


@pytest.mark.one_machine
def test_the_work_of_a_report_does_not_grow_with_the_history(site, db):
    def steps():
        taken = []
        with site.context() as context:
            context.db.connection.set_progress_handler(lambda: taken.append(1), 1)
            assert len(make_report(context, NOON, NOON + HOUR, NOON).runs) == 1
        return len(taken)

    add_run(db, past_run("a", NOON))
    alone = steps()
    with db.transaction():
        for n in range(1, 500):
            add_run(db, past_run("a", NOON - n * HOUR))
            add_run(
                db, past_run("b", NOON - n * HOUR, "missed", slots=2, last_slot=NOON - HOUR / 2)
            )
    assert steps() < alone * 1.2


def test_a_run_whose_process_died_is_shown_as_lost_with_no_scheduler_to_record_it(
    site, cli, cli_json
):
    site.write_jobs({"name": "job", "command": "echo $$ > pid; sleep 600", "deliver": []})
    runner = site.start("run", "job")
    pid = pid_in(site.work / "pid")
    assert cli_json("runs", "--check")[0]["status"] == "running"
    runner.stop(signal.SIGKILL)
    os.killpg(pid, signal.SIGKILL)

    (run,) = cli_json("runs", "--check", code=1)
    assert run["status"] == cli_json("list")[0]["last_status"] == "lost"
    assert "→ 1. lifecycle: its process died" in cli("show", run["id"]).stdout
    assert cli_json("report", "--since", "1h", "--check", code=1)["counts"]["lost"] == 1
    assert f"run {run['id'][:8]} died" in cli("verify", "--since", "1h", code=1).stdout
    with site.context() as context:
        now = datetime.now(UTC)
        assert overview(context, now).jobs[0].condition == "failing"
        assert run_page(context, 5).runs[0].status == "lost"
        assert log_piece(context, one_run(context, run["id"]), 1000).complete
        day = datetime.fromisoformat(run["started_at"]).date()
        assert timeline(context, day, now).lanes.items[0].bunches[0].status == "lost"
    assert site.runs()[0].status == "running"


def test_listings_and_the_last_success_go_by_a_label(site, db, cli, cli_json):
    site.write_jobs({"name": "a", "command": "true"})
    add_run(db, past_run("a", NOON, id="doubtful", review=True))
    assert "worth a look" in cli("show", "doubtful").stdout
    cli("runs", "--check")
    assert last_success(db, "a") == latest_successes(db, "", ["a"])["a"].ended_at
    cli("label", "doubtful", "failed")
    assert "worth a look" not in cli("show", "doubtful").stdout
    cli("runs", "--check", code=1)
    assert cli_json("list")[0]["last_label"] == "failed"
    assert (last_success(db, "a"), latest_successes(db, "", ["a"])) == (None, {})
