import json

import jsonschema
import pytest

pytestmark = pytest.mark.one_machine

MODEL = """
[models]
default = "local:small"
[providers.local]
base_url = "http://127.0.0.1:9/v1"
"""


def problems(cli, code=0):
    report = json.loads(cli("check", "--json", code=code).stdout)
    assert report["ok"] is (code == 0)
    return report["problems"]


def test_a_sound_home_has_nothing_to_show(cli, site, hook):
    site.write_config(hook=hook)
    (site.work / "there.sh").touch()
    commands = ["cd x && ./y", "A=1 tool", "(x)", "$TOOL", "f() { :; }; f", "echo '", "sh there.sh"]
    site.write_jobs(*({"name": command, "command": command} for command in commands))
    assert cli("check").stdout == "7 valid jobs, 0 errors, 0 warnings\n"


@pytest.mark.parametrize(
    ("fields", "severity", "field", "cause"),
    [
        ({"timeout_seconds": 299}, "warning", "timeout_seconds", "at least 300"),
        ({"prompt": "Go.", "timeout_seconds": 599}, "warning", "timeout_seconds", "at least 600"),
        ({"command": "no-such-tool --x|cat"}, "warning", "command", "'no-such-tool' on PATH"),
        ({"command": "ls", "env": {"PATH": "/none"}}, "warning", "command", "'ls' on PATH"),
        ({"fallback": ["./plain.sh"]}, "warning", "fallback", "chmod +x"),
        ({"status_command": "sh gone.sh"}, "warning", "status_command", "work/gone.sh"),
        ({"workdir": "~nobody-at-all/x"}, "warning", "workdir", "no folder"),
        ({"schedule": "at 2020-01-01 09:00"}, "warning", "schedule", "has passed"),
        ({"fallback": "true", "retry_on_failure": False}, "warning", "fallback", "never runs"),
        ({"schedule": "*/90 * * * *"}, "warning", "schedule", "write 'every 90 minutes'"),
        ({"schedule": "0 0 */48 * * *"}, "warning", "schedule", "write 'every 48 hours'"),
        ({"cron": "@daily"}, "warning", "cron", "did you mean 'schedule'"),
        ({"TZ": "UTC"}, "warning", "TZ", "did you mean 'timezone'"),
        ({"model": "local:small"}, "warning", "model", "without a prompt"),
        (
            {"command": None, "message": "Hi.", "expect": [{"file": "a"}]},
            "warning",
            "expect",
            "no effect",
        ),
        ({"env": {"A": "${NOT_SET_ANYWHERE}"}}, "error", "env", "NOT_SET_ANYWHERE"),
        ({"expect": [{"tool": "code-exec"}]}, "error", "expect[0]", "only a prompt"),
        (
            {"expect": [{"file": "a", "json_schema": {"type": "text"}}]},
            "error",
            "expect[0].json_schema",
            "not a JSON Schema",
        ),
        ({"prompt": "Go.", "skills": ["absent"]}, "error", "skills", "absent"),
        ({"prompt": "Go.", "runner": "codex", "tools_allow": []}, "error", "runner", "tools_allow"),
        ({"overlap": "never"}, "error", "overlap", "'skip'"),
    ],
)
def test_check_names_what_will_go_wrong(cli, site, hook, fields, severity, field, cause):
    site.write_config(MODEL, hook=hook)
    (site.work / "plain.sh").touch()
    site.write_jobs({"name": "a", "command": "true", **fields})
    (found,) = (p for p in problems(cli, int(severity == "error")) if p["field"] == field)
    assert (found["severity"], found["job"]) == (severity, "a")
    assert cause in found["message"]
    assert found["line"] > 3


def test_a_jobs_field_beside_the_list_is_pointed_out(cli, site):
    site.home.jobs_file.write_text('{"version": 1,\n"timezone": "Asia/Seoul", "jobs": []}')
    assert [(p["line"], p["field"]) for p in problems(cli)] == [(2, "timezone")]


def test_commands_say_when_a_last_good_file_stands_in(cli, site):
    site.write_config('timezone = "Asia/Seoul"')
    site.write_jobs({"name": "a", "command": "true", "schedule": "@daily"})
    cli("check")
    site.write_config("timezone = Asia/Tokyo")
    site.home.jobs_file.write_text("[{")

    assert "KST" in cli("list").stdout
    for command in (["list"], ["run", "a"]):
        warnings = cli(*command).stderr
        assert (warnings.count("config.toml, line 1"), warnings.count("jobs.json, line")) == (1, 1)
    assert "config.toml, line 1" in cli("check", code=1).stdout


@pytest.mark.parametrize(
    ("file", "text", "place"),
    [
        ("jobs.json", '[\n{"name" "a"}]', "jobs.json, line 2, column 9"),
        ("config.toml", "\nlang = ko", "config.toml, line 2, column 8"),
        ("config.toml", '[digest]\nschedule = "8am"', "config.toml, field 'digest.schedule'"),
    ],
)
def test_check_fails_on_a_broken_file(cli, site, file, text, place):
    (site.home.root / file).write_text(text)
    assert f"error: {place}" in cli("check", code=1).stdout


def test_the_schema_tells_good_files_from_bad(cli):
    schema = json.loads(cli("schema").stdout)
    jsonschema.Draft202012Validator.check_schema(schema)
    is_valid = jsonschema.Draft202012Validator(schema).is_valid
    job = {"name": "a", "schedule": "@daily", "command": ["ls"], "deliver": "ops"}
    assert is_valid({"$schema": "x", "jobs": [job | {"expect": [{"file": "a"}]}]})
    assert is_valid([{"name": "b", "after": ["a"], "prompt": "Go.", "budget": {"usd": 1}}])
    faults = {"overlap": "never", "timeout": 1, "timeout_seconds": 0, "expect": [{"fil": "a"}]}
    assert [key for key, value in faults.items() if is_valid([job | {key: value}])] == []
    assert not is_valid([{"name": "a", "command": "ls"}])
