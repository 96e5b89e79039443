from datetime import UTC, datetime, timedelta

import pytest

from support.history import past_run
from truecron.clock import EPOCH, now
from truecron.ledger import labels
from truecron.ledger.recording import add_run
from truecron.operations.replaying import replay_runs
from truecron.runs import Evidence, Label, Status

NOON = datetime(2026, 5, 4, 12, tzinfo=UTC)


def replayed(site, **options):
    with site.context() as context:
        return replay_runs(context, EPOCH, now() + timedelta(seconds=1), **options)


def changes(site, **options):
    return {c.run.job: (c.verdict.status, c.effect) for c in replayed(site, **options).changes}


def test_saved_audited_runs_are_judged_by_todays_rules_against_their_labels(
    site, db, cli, cli_json
):
    audited = {"trigger": "audit", "source": "hermes", "origin": "/h", "recorded": "ok"}
    for job, reply, label in [
        ("hidden", "[CRON_FAILURE] no login", "failed"),
        ("mislabelled", "[CRON_FAILURE] no disk", "ok"),
        ("invented", "Sales were 41 units.", "failed"),
        ("repaired", "Fixed the build: ❌→✅", None),
    ]:
        add_run(db, past_run(job, NOON, id=job, evidence=Evidence(reply=reply), **audited))
        if label:
            labels.put(db, job, Label(Status(label), "", NOON))
    add_run(db, past_run("stopped", NOON, "cancelled"))
    before = site.runs()

    document = cli_json("replay", "--check", code=1)
    effects = {c["id"]: (c["after"]["status"], c["effect"]) for c in document.pop("changes")}
    assert effects == {
        "hidden": ("failed", "turns right"),
        "mislabelled": ("failed", "turns wrong"),
    }
    assert document.pop("notes") == []
    assert document == {"replayed": 4, "labelled": 3, "turn_right": 1, "turn_wrong": 1, "wrong": 2}
    assert changes(site, job="repaired", rules="classic") == {"repaired": ("failed", None)}
    assert "1 would turn right, 0 would turn wrong" in cli("replay", "hidden").stdout
    assert site.runs() == before


def test_changed_output_patterns_are_tried_on_real_runs(site, cli):
    lax = {"name": "lax", "command": "echo fetched 0 rows", "deliver": []}
    strict = {**lax, "name": "strict", "expect": [{"output": "never printed"}]}
    fileless = {**lax, "name": "fileless", "expect": [{"file": "absent"}]}
    site.write_jobs(lax, strict, fileless)
    for name, code in [("lax", 0), ("strict", 1), ("fileless", 1)]:
        cli("run", name, code=code)
    assert (replayed(site).replayed, changes(site)) == (3, {})

    site.write_jobs(
        {**lax, "expect": [{"not_output": r"\b0 rows"}]},
        {**strict, "expect": [{"output": "fetched"}]},
        {**fileless, "expect": [{"file": "absent"}, {"output": "fetched"}]},
    )
    assert changes(site) == {"lax": ("failed", None), "strict": ("ok", None)}


def test_a_false_alarm_that_was_healed_can_turn_right(site, cli):
    job = {"command": "echo 0 errors", "fallback": "echo stale copy", "retry_on_failure": True}
    run = site.run({**job, "expect": [{"not_output": "error"}]})
    cli("label", run.id, "ok")
    assert (run.status, changes(site)) == ("degraded", {})
    site.write_jobs({**job, "name": "job", "expect": [{"not_output": "ERROR:"}]})
    assert changes(site) == {"job": ("ok", "turns right")}


@pytest.mark.parametrize(
    ("command", "pattern"),
    [
        ("echo ERROR >&2; seq 10000 >&2; echo fine", {"not_output": "ERROR"}),
        ("seq 200000; echo MIDDLE; seq 200000", {"output": "MIDDLE"}),
    ],
)
def test_output_that_was_cut_changes_no_recorded_result_and_is_named(site, cli, command, pattern):
    site.run({"command": command, "expect": [pattern]})
    site.write_jobs({"name": "job", "command": command, "expect": [{"not_output": "z"}, pattern]})
    shown = cli("replay").stdout
    assert "0 would change" in shown
    assert "job: new patterns could not be tried on 1 run(s), as only part of the output" in shown


@pytest.mark.parametrize(
    ("before", "after"),
    [([{"output": "DONE"}], [{"output": "FINISHED"}]), ([], [{"not_output": "characters cut"}])],
)
def test_neither_the_part_that_was_cut_nor_its_mark_decides_a_pattern(site, before, after):
    site.run({"command": "seq 400000", "expect": before})
    site.write_jobs({"name": "job", "command": "seq 400000", "expect": after})
    assert changes(site) == {}


def test_a_command_that_closed_its_gate_must_pass_a_new_pattern_as_it_would_for_real(site):
    job = {"command": """echo '{"wakeAgent": false}'"""}
    assert site.run(job).status == "quiet"
    assert site.run({**job, "expect": [{"output": "rows"}]}).status == "failed"
    assert changes(site) == {"job": ("failed", None)}


def test_a_mistyped_pattern_is_not_taken_for_one_that_changes_nothing(site, cli):
    site.run({"command": "echo done"})
    site.write_jobs({"name": "job", "command": "echo done", "expect": [{"output": "("}]})
    assert "'job' is not valid" in site.cli("replay", "job", code=1).stderr
    assert "the job is not valid" in cli("replay").stdout


def test_every_run_is_replayed_once_however_many_share_an_instant(site, db):
    with db.transaction():
        for n in range(1100):
            add_run(db, past_run(f"job {n}", NOON, evidence=Evidence(kind="command", reply="done")))
    assert replayed(site).replayed == 1100
