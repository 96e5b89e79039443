import os
from datetime import UTC, datetime, timedelta

import pytest

from support.history import past_run
from support.waiting import wait_for
from truecron.jobs.schedule import schedule_of
from truecron.ledger import cursors, labels
from truecron.ledger.recording import add_run
from truecron.operations.verifying import verify_since
from truecron.runner.announcing import announce
from truecron.runs import Evidence, Label, Status
from truecron.scheduler.tracking import track_jobs

HOUR = timedelta(hours=1)
START = datetime(2026, 5, 3, 11, 30, tzinfo=UTC)
NOW = datetime(2026, 5, 5, 7, tzinfo=UTC)
SLOTS = [datetime(2026, 5, 3, 12, tzinfo=UTC) + n * 6 * HOUR for n in range(8)]
CONFIG = 'timezone = "UTC"\nremind_every = "20h"'


class Past:
    """Two days of a six-hourly job, written as the scheduler and the runner write them."""

    def __init__(self, site, db):
        self.site, self.db = site, db

    def schedule(self, text="0 */6 * * *", anchor=START, position=SLOTS[-1], **fields):
        self.site.write_jobs({"name": "news", "schedule": text, "command": "true", **fields})
        with self.site.context() as context:
            self.settings, self.job = context.settings, context.jobs.find("news")
        identity = schedule_of(self.job, self.settings).identity
        cursor = cursors.Cursor(identity, anchor, position)
        cursors.place(self.db, {"news": cursor}, {"news": self.job.snapshot()})

    def edit_by_hand(self, at, **fields):
        self.site.write_jobs(
            {"name": "news", "schedule": "0 */6 * * *", "command": "true", **fields}
        )
        os.utime(self.site.home.jobs_file, (at.timestamp(),) * 2)

    def record(self, times, status="ok", **fields):
        for slot in times:
            run = past_run("news", slot, status, id=name(slot), **{"verified": True, **fields})
            with self.db.transaction():
                add_run(self.db, run, definition=self.job.snapshot())
                if status != "missed":
                    announce(self.db, run, self.job, self.settings, run.ended_at)
        self.db.execute("UPDATE outbox SET state = 'sent'")

    def erase(self, *slots):
        for slot in slots:
            self.db.execute("DELETE FROM runs WHERE id = ?", (name(slot),))
            self.db.execute("DELETE FROM outbox WHERE run_id = ?", (name(slot),))

    def label(self, slot, status):
        labels.put(self.db, name(slot), Label(Status(status), "", NOW))

    def verify(self, since=START, now=NOW, job="news"):
        with self.site.context() as context:
            return verify_since(context, since, now, job)

    def outcome(self, **period):
        result = self.verify(**period)
        return result.answer, *result.reasons


def name(slot):
    return f"{slot:%d-%H%M}"


@pytest.fixture
def past(site, db, hook):
    site.write_config(CONFIG, hook)
    past = Past(site, db)
    past.schedule()
    return past


def test_a_clean_whole_day_is_proven(past):
    past.record(SLOTS)
    result = past.verify(job=None)
    assert result.answer == "proven"
    assert [(day.day.day, day.whole, day.ok) for day in result.days] == [
        (3, False, 2),
        (4, True, 4),
        (5, False, 2),
    ]
    check = result.cross_check
    assert check.due_slots == check.recorded_slots == check.due_messages == check.sent_messages == 8


def test_more_than_24_hours_are_not_a_whole_day(past):
    past.record(SLOTS)
    answer, reason = past.outcome(since=SLOTS[2] + HOUR)
    assert answer == "not yet"
    assert "no whole day" in reason


def test_a_day_of_missed_slots_is_accounted_for_but_proves_nothing(past):
    past.record(SLOTS[:1])
    past.record(SLOTS[1:2], "missed", slots=6, last_slot=SLOTS[6])
    past.record(SLOTS[7:])
    result = past.verify()
    assert (result.answer, result.cross_check.clean) == ("not yet", True)
    assert [day.failed for day in result.days] == [1, 4, 1]


def test_the_agents_word_needs_a_review_and_one_wrong_verdict_breaks_the_proof(past):
    past.record(SLOTS[:6])
    past.record(SLOTS[6:], verified=False)
    past.label(SLOTS[6], "ok")
    assert past.outcome()[:1] == ("not yet",)
    past.label(SLOTS[7], "ok")
    assert past.outcome() == ("proven",)
    past.label(SLOTS[3], "failed")
    assert past.outcome() == ("broken", "news: run 04-0600 was judged ok, labelled failed")


@pytest.mark.parametrize("schedule", ["0 */6 * * *", "every 6h"])
@pytest.mark.parametrize("place", [0, 3, 7])
def test_a_deleted_record_shows(past, schedule, place):
    past.schedule(schedule, anchor=SLOTS[0] - 6 * HOUR)
    past.record(SLOTS)
    assert past.outcome() == ("proven",)
    past.erase(SLOTS[place])
    slot = f"{SLOTS[place]:%Y-%m-%d %H:%M:%S} UTC"
    assert past.outcome() == ("broken", f"news: the slot at {slot} has no record")


def test_a_job_with_no_record_left_shows_among_all_jobs(past):
    answer, reason, _ = past.outcome(job=None)
    assert answer == "broken"
    assert reason.startswith("news: 8 slots from 2026-05-03 12:00:00 UTC to 2026-05-05 06:00")


@pytest.mark.parametrize("removed", [False, True])
def test_changing_or_removing_the_job_hides_no_deleted_record(past, removed):
    past.record(SLOTS[:6])
    past.schedule("every 5h", anchor=SLOTS[5] + 4 * HOUR, position=SLOTS[5] + 9 * HOUR)
    past.record([SLOTS[5] + 9 * HOUR])
    if removed:
        past.site.write_jobs()
        cursors.drop(past.db, ["news"])
    period = {"since": SLOTS[0] + HOUR, "now": SLOTS[7]}
    assert past.outcome(**period) == ("proven",)
    past.erase(SLOTS[1], SLOTS[3])
    assert [m.kind for m in past.verify(**period).cross_check.mismatches] == ["slot", "slot"]


def test_a_record_that_the_schedule_does_not_call_for_shows(past):
    past.record([*SLOTS[:3], SLOTS[2] + HOUR, *SLOTS[5:]])
    past.record(SLOTS[3:4], "missed", slots=9, last_slot=SLOTS[4])
    _, stray, inflated = past.outcome()
    assert stray.endswith("1 slot(s) from 2026-05-04 01:00:00 UTC, where the schedule has 0")
    assert inflated.endswith("9 slot(s) from 2026-05-04 06:00:00 UTC, where the schedule has 2")


def test_slots_that_pass_with_the_scheduler_down_show_unless_the_job_is_paused(past):
    past.record(SLOTS)
    due = SLOTS[-1] + 6 * HOUR
    assert past.outcome(now=due + HOUR / 60) == ("proven",)
    assert past.outcome(now=due + HOUR)[0] == "broken"
    cursors.pause(past.db, "news", NOW)
    assert past.outcome(now=due + HOUR) == ("proven",)


@pytest.mark.parametrize(
    "edit", [{"timeout_seconds": "soon"}, {"schedule": "0 9 * * *"}, {"enabled": False}]
)
def test_an_edit_behind_the_schedulers_back_hides_no_slot_that_was_due(past, edit):
    past.record(SLOTS)
    past.edit_by_hand(NOW + 12 * HOUR, **edit)
    answer, reason, *_ = past.outcome(now=NOW + 13 * HOUR)
    assert answer == "broken"
    assert reason.startswith("news: 2 slots from 2026-05-05 12:00")


@pytest.mark.parametrize("job", ["news", None])
@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ({"timeout_seconds": "soon"}, "news: the job is not valid"),
        ({"schedule": "0 9 * * *"}, "news: no scheduler has taken up its schedule"),
    ],
)
def test_a_job_that_nothing_would_run_as_it_stands_is_not_proven(past, edit, cause, job):
    past.record(SLOTS)
    past.edit_by_hand(NOW - HOUR / 2, **edit)
    answer, reason = past.outcome(job=job)
    assert (answer, reason[: len(cause)]) == ("not yet", cause)


def test_a_spell_in_which_the_job_was_disabled_is_no_gap_once_it_has_changed_again(past):
    def edit(at, **fields):
        past.edit_by_hand(at, **fields)
        with past.site.context() as context:
            track_jobs(past.db, context.jobs, context.settings, at)

    past.record(SLOTS[:2])
    edit(SLOTS[1] + HOUR, enabled=False)
    edit(SLOTS[3] + HOUR)
    past.record(SLOTS[4:])
    edit(NOW, enabled=False)
    assert past.outcome() == ("proven",)
    past.erase(SLOTS[4])
    assert past.outcome()[0] == "broken"


def test_the_schedulers_zone_counts_where_the_config_names_none(past, hook):
    past.schedule(timezone="Etc/GMT-6")
    past.record(SLOTS)
    past.edit_by_hand(START)
    past.site.write_config("", hook)
    assert past.verify().cross_check.clean


def test_runs_by_hand_prove_a_manual_job_but_not_a_schedule(past):
    cursors.drop(past.db, ["news"])
    past.record(SLOTS[3:4], trigger="manual", scheduled_at=None)
    assert past.outcome()[0] == "not yet"
    past.edit_by_hand(START, schedule="manual")
    assert past.outcome() == ("proven",)


def test_a_day_with_a_run_still_at_work_proves_nothing_yet(past):
    past.record(SLOTS)
    add_run(past.db, past_run("news", SLOTS[5] + HOUR, "running", trigger="manual"))
    assert past.outcome()[0] == "not yet"


def test_a_mislabelled_stretch_over_several_days_is_named_once(past):
    past.record(SLOTS[:1], "missed", slots=8, last_slot=SLOTS[7])
    past.label(SLOTS[0], "ok")
    assert len(past.verify().misjudged) == 1


def test_what_retention_has_deleted_is_not_missed(past, hook):
    past.record(SLOTS[2:])
    past.site.write_config(f'{CONFIG}\nretention = "33h"', hook)
    result = past.verify()
    assert (result.answer, result.since) == ("proven", NOW - 33 * HOUR)
    past.record(SLOTS[:1])
    past.label(SLOTS[0], "failed")
    assert past.verify().answer == "broken"


def test_a_notice_that_an_incident_held_back_is_not_missed_but_a_vanished_one_is(past):
    past.record(SLOTS[:6], "failed", evidence=Evidence(exit_code=1))
    past.record(SLOTS[6:])
    result = past.verify()
    assert (result.answer, result.cross_check.held_back) == ("proven", 4)

    past.db.execute("DELETE FROM outbox WHERE kind = 'reminder'")
    past.db.execute("DELETE FROM outbox WHERE kind = 'report' AND run_id = ?", (name(SLOTS[6]),))
    assert past.outcome() == (
        "broken",
        "news: run 04-1200 has no message for hook",
        "news: run 05-0000 has no message for hook",
    )


@pytest.mark.parametrize(("state", "answer"), [("pending", "not yet"), ("dead", "broken")])
def test_a_message_must_have_arrived(past, state, answer):
    past.record(SLOTS)
    past.db.execute("UPDATE outbox SET state = ? WHERE run_id = ?", (state, name(SLOTS[2])))
    assert past.verify().answer == answer


def test_a_deleted_manual_run_shows_by_its_message(past):
    past.record(SLOTS)
    past.record([NOW - HOUR / 2], "failed", trigger="manual", scheduled_at=None)
    past.db.execute("DELETE FROM runs WHERE status = 'failed'")
    assert past.outcome() == ("broken", "news: run 05-0630 has a message but no record")


def test_saved_audited_runs_can_be_proven(db, cli, cli_json):
    then = datetime.now(UTC) - 48 * HOUR
    add_run(db, past_run("theirs", then, id="h1", trigger="audit", source="hermes", origin="/h"))
    assert "Result: not yet" in cli("verify", "theirs", "--since", "4d", code=1).stdout
    labels.put(db, "h1", Label(Status.OK, "", then))
    assert cli_json("verify", "theirs", "--since", "4d")["result"] == "proven"


def test_the_cross_check_agrees_with_a_real_scheduler_through_a_pause_and_a_restart(
    site, db, hook, cli, cli_json
):
    site.write_config(hook=hook)
    site.write_jobs(
        {"name": "good", "schedule": "every 300ms", "command": "echo hello"},
        {"name": "bad", "schedule": "* * * * * *", "command": "exit 3", "catch_up": "skip"},
    )
    server = site.serve()
    site.wait_for_runs("bad", "failed", 2)
    cli("pause", "good")
    server.stop()
    cli("resume", "good")
    seen = len(site.runs("good", "ok"))
    server = site.serve()
    site.wait_for_runs("good", "ok", seen + 2)
    cli("pause", "good")
    cli("pause", "bad")

    def settled():
        check = cli_json("verify", "--since", "1h", code=1)["cross_check"]
        return None if check["pending_messages"] else check

    check = wait_for(settled, "the outbox to empty")
    server.stop()
    assert check["mismatches"] == []
    assert check["due_slots"] == check["recorded_slots"] > 4
    assert check["held_back"] > 0

    db.execute("DELETE FROM runs WHERE id = ?", (site.runs("bad", "failed")[1].id,))
    assert "has no record" in cli("verify", "bad", "--since", "1h", code=1).stdout
