from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from support.waiting import wait_for
from truecron.ledger import cursors

NEW_YORK = ZoneInfo("America/New_York")


@pytest.fixture(autouse=True)
def quick_heartbeat(site, hook):
    site.write_config('timezone = "America/New_York"\nheartbeat = "0.2s"', hook)


def job(name, schedule, **more):
    return {"name": name, "schedule": schedule, "command": "true", **more}


def slots(site, name):
    return [f"{run.scheduled_at.astimezone(NEW_YORK):%d %H:%M %Z}" for run in site.runs(name)]


def visit(site, server, *instants):
    """Set the clock to each instant, and wait until the scheduler has acted on it."""
    for instant in instants:
        site.set_clock(server, instant)
        wait_for(lambda: slots(site, "probe")[-1:] == [shown(instant)], f"a run at {instant}")  # noqa: B023


def shown(instant):
    return f"{datetime.fromisoformat(instant).astimezone(NEW_YORK):%d %H:%M %Z}"


@pytest.mark.parametrize(
    ("start", "visits", "early", "late"),
    [
        (
            "2027-03-14T01:10-05:00",
            [
                "14T01:30-05:00",
                "14T03:00-04:00",
                "14T03:30-04:00",
                "15T01:30-04:00",
                "15T02:30-04:00",
            ],
            ["14 01:30 EST", "15 01:30 EDT"],
            ["14 03:00 EDT", "15 02:30 EDT"],
        ),
        (
            "2027-11-07T01:10-04:00",
            [
                "07T01:30-04:00",
                "07T01:30-05:00",
                "07T02:30-05:00",
                "08T01:30-05:00",
                "08T02:30-05:00",
            ],
            ["07 01:30 EDT", "08 01:30 EST"],
            ["07 02:30 EST", "08 02:30 EST"],
        ),
    ],
    ids=["spring", "autumn"],
)
def test_daily_jobs_run_once_a_day_across_a_clock_change(site, start, visits, early, late):
    site.write_jobs(
        job("early", "30 1 * * *"), job("late", "30 2 * * *"), job("probe", "*/30 * * * *")
    )
    server = site.serve_at(start)
    visit(site, server, *(start[:8] + rest for rest in visits))
    assert (slots(site, "early"), slots(site, "late")) == (early, late)


def test_a_one_off_that_has_run_does_not_come_back_with_another_time_zone(site):
    site.write_jobs({"name": "once", "schedule": "at 2037-01-02 09:00", "command": "true"})
    site.write_config('timezone = "Asia/Seoul"')
    server = site.serve_at("2037-01-02T09:01+09:00")
    site.wait_for_runs("once", "quiet")
    server.stop()

    site.write_config('timezone = "Europe/Berlin"')
    site.serve_at("2037-01-20T12:00Z").stop()

    with site.context() as context:
        cursor = cursors.cursor_of(context.db, "once")
    assert cursor.position >= datetime(2037, 1, 20, tzinfo=UTC)
    assert len(site.runs("once")) == 1


def test_downtime_is_caught_up_or_recorded_as_each_job_says(site, hook):
    policies = ("once", "skip", "all")
    site.write_jobs(*(job(policy, "0 * * * *", catch_up=policy) for policy in policies))
    site.serve_at("2027-01-05T06:50-05:00").stop()

    site.serve_at("2027-01-05T09:35-05:00")

    site.wait_for_runs("all", "quiet", 3)
    [late] = site.wait_for_runs("once", "quiet")
    assert late.late_ms >= 35 * 60_000
    assert [(run.status, run.slots) for run in site.runs("once")] == [("missed", 2), ("quiet", 1)]
    assert [(run.status, run.slots) for run in site.runs("skip")] == [("missed", 3)]
    hook.expect("skip")


def test_a_clock_set_back_repeats_no_slot_and_a_wrong_year_silences_no_job(site, hook):
    site.write_jobs(job("probe", "*/30 * * * *"))
    server = site.serve_at("2027-01-05T08:10-05:00")
    visit(site, server, "2027-01-05T08:30-05:00")

    site.set_clock(server, "2027-01-05T08:10-05:00")
    hook.expect("set back")
    visit(site, server, "2027-01-05T09:00-05:00")
    assert slots(site, "probe") == ["05 08:30 EST", "05 09:00 EST"]

    site.set_clock(server, "2026-01-09T08:10-05:00")
    hook.expect("set back by 361d")
    site.set_clock(server, "2026-01-09T08:30-05:00")
    wait_for(lambda: "09 08:30 EST" in slots(site, "probe"))


def test_a_job_with_no_zone_fires_by_the_machines(site, hook):
    site.write_config('heartbeat = "0.2s"', hook)
    site.env["TZ"] = "Pacific/Auckland"
    site.write_jobs(job("morning", "0 9 * * *"))
    site.set_clock(site.serve_at("2027-01-05T08:50+13:00"), "2027-01-05T09:00+13:00")
    [run] = site.wait_for_runs("morning", "quiet")
    assert run.scheduled_at == datetime.fromisoformat("2027-01-05T09:00+13:00")
