"""Ways in which agent jobs go wrong in the field, each from the schedule to the channel."""

import os
import sys

import pytest

from support.models import call, finish, refuse, say

pytestmark = pytest.mark.xdist_group("agent")

REPORT = [{"file": "report.md"}]


def shell(command):
    return call("code-exec", command=command)


def test_a_fluent_reply_does_not_hide_work_that_was_not_done(stage):
    look = call("read-file", path=".")
    busy = sum([look] * 19, look)
    stale = stage.job(finish("done", "The report is written."), expect=REPORT)
    (stage.folder(stale) / "report.md").write_text("Yesterday's")
    os.utime(stage.folder(stale) / "report.md", (0, 0))
    jobs = {
        "denied": stage.job(say("I could not fetch the prices: the sandbox denied access.")),
        "report.md": stale,
        "CRON_FAILURE": stage.job(busy, say("Twenty files read.\n[CRON_FAILURE]")),
        "web-fetch": stage.job(say("[SILENT]"), expect=[{"tool": "web-fetch"}]),
        "feed is down": stage.job(shell("echo feed is down; false"), say("Sales rose by 12%.")),
    }

    played = stage.play(*jobs.values())

    for cause, one in zip(jobs, played, strict=True):
        told = stage.told(one)
        assert (one.run.status, told["kind"]) == ("failed", "failure")
        assert cause in told["text"]


def test_an_error_that_the_agent_recovered_from_is_noted_and_no_failure(stage):
    steps = shell("false"), shell("echo 3 > report.md"), say("Fetch ❌→✅. Cleanup did not run.")

    played = stage.play(stage.job(*steps, expect=REPORT))

    assert (played.run.status, played.run.verdict.verified) == ("ok", True)
    assert stage.told(played)["kind"] == "report"
    assert played.run.evidence.tools[0].error == "exit code 1"


def test_an_agent_that_saw_no_request_is_tried_again_and_the_report_says_so(stage):
    lost = say("I don't see a request in your message. What would you like me to do?")

    played = stage.play(stage.job(lost, say("Two feeds have news."), retry_on_failure=True))

    assert [attempt.verdict.status for attempt in played.run.attempts] == ["failed", "degraded"]
    assert "retry" in stage.told(played)["text"]


def test_a_collector_that_fails_or_finds_no_work_calls_no_model(stage):
    gate = """echo '{"wakeAgent": false}'"""

    crashed, idle = stage.play(
        stage.job(say("All is well."), command=f"{gate}; echo token expired >&2; exit 1"),
        stage.job(say("All is well."), command=gate),
    )

    assert (crashed.run.status, idle.run.status) == ("failed", "quiet")
    assert crashed.asked == idle.asked == []
    assert "token expired" in stage.told(crashed)["text"]


@pytest.mark.parametrize(("check", "times"), [({"output": "sales"}, 1), ({"file": "absent"}, 2)])
def test_a_collector_runs_again_only_for_a_check_that_may_be_of_its_work(stage, check, times):
    job = stage.job(say("Done."), command="echo >> runs", expect=[check], retry_on_failure=True)

    assert len(stage.play(job).run.attempts) == 2
    assert (stage.folder(job) / "runs").read_text() == "\n" * times


def test_a_silent_token_is_quiet_unless_the_report_only_quotes_it(stage):
    replies = ["[SILENT", "NO_REPLY", "Two jobs replied `[SILENT]` today, and one found a paper."]

    played = stage.play(*(stage.job(say(reply)) for reply in replies))

    assert [one.run.status for one in played] == ["quiet", "quiet", "ok"]
    assert replies[2] in stage.told(played[2])["text"]


def test_jobs_that_share_a_provider_without_credit_get_one_notice(stage):
    stage.configure(stage.models.provider("unpaid"))
    jobs = [stage.job(refuse(402, "Top up your account"), wire="unpaid") for _ in range(5)]

    played = stage.play(*jobs)

    assert [(one.run.status, len(one.asked)) for one in played] == [("failed", 1)] * 5
    for job in jobs:
        stage.hook.expect(job["name"])
    notices = [told for told in stage.hook.taken("Top up") if "Action needed" in told["text"]]
    assert len(notices) == 1


def test_an_agent_that_tries_to_add_a_job_is_refused_and_a_person_is_told(stage):
    add = shell(f"{sys.executable} -m truecron add spawn --schedule @hourly --command true")

    played = stage.play(stage.job(add, finish("failed", "It was refused.")))

    assert "may not change jobs" in played.results[0]
    assert "spawn" not in stage.site.home.jobs_file.read_text()
    assert played.run.job in stage.hook.expect("tried to add")["text"]


def test_after_hands_a_good_runs_report_to_the_next_agent_and_skips_it_otherwise(stage):
    first = stage.job(finish("failed", "No feed."), say("Seven fresh items."))
    second = stage.job(say("Summed up."), after=[first["name"]])

    stage.start(first, unscheduled=[second])
    [skipped] = stage.site.wait_for_runs(second["name"], "skipped")
    stage.start(first, unscheduled=[second])
    stage.site.wait_for_runs(second["name"], "ok")

    assert "ended failed" in skipped.verdict.reason
    [asked] = stage.asked(second["model"])
    assert "Seven fresh items." in asked.prompt
