import os
import time

import pytest

from truecron.execution import attempt, checks

SCHEMA = {"type": "object", "required": ["items"]}


@pytest.mark.parametrize(
    ("command", "check", "fault"),
    [
        ("echo abc > out", {"file": "out", "min_bytes": 4, "contains": "bc"}, None),
        ("true", {"file": "out"}, "does not exist"),
        ("echo a > out", {"file": "out", "min_bytes": 4}, "fewer than 4"),
        ("touch out", {"file": "out", "contains": "x"}, "does not contain"),
        ("mkfifo out", {"file": "out", "contains": "x"}, "not a regular file"),
        ("""echo '{"items": 1}' > out""", {"file": "out", "json_schema": SCHEMA}, None),
        ("echo {} > out", {"file": "out", "json_schema": SCHEMA}, "'items' is a required"),
        ("echo { > out", {"file": "out", "json_schema": SCHEMA}, "not valid JSON"),
        ("""echo '{"items": NaN}' > out""", {"file": "out", "json_schema": SCHEMA}, "holds NaN"),
        ("touch made", {"command": "test -e made"}, None),
        ("true", {"command": "echo no rows >&2; exit 4"}, "exited 4: no rows"),
        ("true", {"command": ["/no/such/check"]}, "could not start"),
        ("printf 'a\\r\\n12 rows\\r\\n'", {"output": r"^\d+ rows$"}, None),
        ("echo 12 rows >&2", {"output": "rows"}, "nothing in the output matches"),
        ("echo fine", {"not_output": "WARN"}, None),
        ("echo a; echo db WARN lag; echo b", {"not_output": "WARN"}, "db WARN lag"),
        ("echo WARN lag >&2", {"not_output": "WARN"}, "WARN lag"),
        ("seq 200000; echo WARN; seq 200000", {"not_output": "WARN"}, "has: WARN"),
    ],
)
def test_each_kind_of_check_passes_or_names_its_fault(site, command, check, fault):
    run = site.run({"command": command, "expect": [check]})
    assert run.status.is_good == (fault is None)
    assert fault in run.evidence.checks[0].detail if fault else run.verdict.verified


def test_yesterdays_file_is_not_todays_proof(site):
    (site.work / "old").write_text("data")
    os.utime(site.work / "old", (time.time() - 86400,) * 2)
    for command, name in (("echo done", "old"), ("mv old new", "new")):
        run = site.run({"command": command, "expect": [{"file": name}]})
        assert run.status == "failed" and "stale" in run.verdict.reason


def test_nor_is_the_file_of_the_run_just_before(site):
    job = {"command": "test -e out || echo data > out", "expect": [{"file": "out"}]}
    assert [site.run(job).status.is_good for _ in range(2)] == [True, False]


@pytest.mark.parametrize(("answer", "passes"), [(200, True), (503, False)])
def test_an_http_check_wants_a_success(site, hook, answer, passes):
    hook.respond = lambda request: (answer, "")
    assert site.run({"command": "true", "expect": [{"http": hook.url}]}).status.is_good == passes


def test_a_check_that_hangs_is_bound_by_the_attempts_timeout(site):
    run = site.run({"command": "true", "expect": [{"command": "sleep 600"}], "timeout_seconds": 1})
    assert (run.status, run.verdict.verified) == ("timeout", False)
    assert "sleep 600 failed: it had not finished" in run.verdict.reason


def test_a_check_that_hangs_does_not_hide_one_that_failed(site):
    expect = [{"file": "absent"}, {"command": "sleep 600"}]
    run = site.run({"command": "true", "expect": expect, "timeout_seconds": 2})
    assert "absent failed: it does not exist" in run.verdict.reason


def test_a_secret_in_a_check_is_masked(site):
    (site.home.root / ".env").write_text("API_KEY=sk-very-secret-key\n")
    run = site.run({"command": "true", "expect": [{"command": "test -e sk-very-secret-key"}]})
    assert run.evidence.checks[0].subject == "test -e [redacted]"


def test_a_stale_file_is_dated_in_the_configs_zone(site):
    site.write_config('timezone = "Asia/Seoul"')
    (site.work / "old").touch()
    os.utime(site.work / "old", (0, 0))
    run = site.run({"command": "true", "expect": [{"file": "old"}]})
    assert "1970-01-01 09:00:00+09:00" in run.verdict.reason


def test_a_pattern_that_would_never_end_fails_its_check(site, monkeypatch):
    monkeypatch.setattr(checks, "REGEX_SECONDS", 0.1)
    run = site.run({"command": f"echo {'a' * 60}!", "expect": [{"not_output": "^(a|aa)+$"}]})
    assert "took more than" in run.verdict.reason


def test_output_too_long_to_search_does_not_pass_as_clean(site, monkeypatch):
    monkeypatch.setattr(attempt, "SEARCHED_OUTPUT_LIMIT", 100)
    run = site.run({"command": "seq 99; echo WARN; seq 99", "expect": [{"not_output": "WARN"}]})
    assert run.status == "failed"
