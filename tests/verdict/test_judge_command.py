import json
import sys
from subprocess import PIPE, Popen

import pytest
from click.testing import CliRunner

from truecron.cli import judging
from truecron.cli.judging import judge

FAILED = {"id": "甲", "reply": "令牌已过期，无法获取订单。"}
GOOD = {"id": 2, "reply": "Done, with 0 errors."}
LINES = [json.dumps(line, ensure_ascii=False) for line in (FAILED, GOOD)]


def judged(data, *options):
    result = CliRunner().invoke(judge, options, input=data, catch_exceptions=False)
    verdicts = [json.loads(line) for line in result.stdout.splitlines()]
    return verdicts, result.stderr, result.exit_code


def one(**document):
    (verdict,), errors, code = judged(json.dumps(document))
    assert (errors, code) == ("", 0)
    return verdict


def test_the_real_command_prints_a_verdict_a_line_and_exits_0_whatever_they_are(site):
    lines = site.cli("judge", stdin="\n".join(LINES)).stdout.splitlines()
    first, second = map(json.loads, lines)
    assert list(first) == ["id", "status", "rule", "reason", "quote", "verified", "review"]
    assert (first["id"], first["status"], first["quote"]) == ("甲", "failed", FAILED["reply"])
    assert (second["id"], second["status"]) == (2, "ok")


def test_the_classic_rules_get_both_wrong():
    verdicts, _, _ = judged("\n".join(LINES), "--rules", "classic")
    assert [verdict["status"] for verdict in verdicts] == ["ok", "failed"]


@pytest.mark.parametrize(
    "form", ["\ufeff{}\n{}\n", "{}\r\n{}\r\n", "{}\r{}\r", "\n{}\n \n{}", "{}\n\ufeff{}"]
)
def test_a_file_as_people_save_it_gives_the_same_verdicts(form, tmp_path):
    (tmp_path / "runs.jsonl").write_bytes(form.format(*LINES).encode())
    assert judged("", str(tmp_path / "runs.jsonl")) == judged("\n".join(LINES))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"reply": "cut', "not JSON"),
        ("[1, 2]", "not a JSON object"),
        ("[" * 100_000, "nested too deeply"),
        ('{"ended": "maybe"}', "'ended' must be true or false, not \"maybe\""),
        ('{"tool_calls": -1}', "'tool_calls' must be zero or more"),
        ('{"exit_code": {}}', "'exit_code' must be a number"),
        ('{"recorded": "fine"}', "'recorded' must be"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_line_is_named_and_the_rest_are_judged(line, cause):
    verdicts, errors, code = judged("\n".join([LINES[0], line, LINES[1]]))
    assert [verdict["id"] for verdict in verdicts] == ["甲", 2]
    assert code == 1
    assert errors.startswith("Error: line 2: ")
    assert cause in errors


@pytest.mark.parametrize("size", [1, 2, 7, 100])
def test_reads_may_end_within_a_line_a_character_or_a_line_end(size, monkeypatch):
    data = "\ufeff" + "\r\n".join([*LINES, "", "oops", *LINES])
    whole = judged(data)
    assert len(whole[0]) == 4
    assert whole[1].startswith("Error: line 4: ")
    monkeypatch.setattr(judging, "_CHUNK", size)
    assert judged(data) == whole


def test_a_line_too_long_to_hold_is_named_and_the_rest_are_judged():
    long = json.dumps({"reply": "x" * (judging.LONGEST_LINE + 1_000_000)})
    verdicts, errors, code = judged("\n".join([LINES[0], long, LINES[1]]))
    assert ([verdict["id"] for verdict in verdicts], code) == (["甲", 2], 1)
    assert errors.startswith("Error: line 2: it is longer than")


def test_a_program_on_a_pipe_gets_each_verdict_before_it_sends_the_next_line():
    command = [sys.executable, "-m", "truecron", "judge"]
    with Popen(command, stdin=PIPE, stdout=PIPE, encoding="utf-8") as process:
        for line in LINES:
            print(line, file=process.stdin, flush=True)
            assert json.loads(process.stdout.readline())["id"] == json.loads(line)["id"]


def test_utf_16_is_named_as_the_cause():
    verdicts, errors, code = judged(LINES[1].encode("utf-16"))
    assert (verdicts, code) == ([], 1)
    assert "UTF-16" in errors


@pytest.mark.parametrize(
    ("document", "status"),
    [
        ({"ended": "false"}, "running"),
        ({"reply": "Done.", "ended": None, "error": None, "colour": "red"}, "ok"),
        ({"reply": "Done.", "exit_code": "1"}, "failed"),
        ({"reply": "Done.", "error": {"code": 500}}, "failed"),
        ({"reply": "Done.", "recorded": "ERROR"}, "failed"),
        ({"reply": "❌", "tool_calls": [{}] * 6, "messages": 11.0}, "ok"),
        ({"reply": [{"type": "text", "text": "NO_REPLY"}]}, "quiet"),
        ({"reply": "", "truncated": True}, "ok"),
        ({"reply": "Upload failed \ud800"}, "failed"),
        ({}, "failed"),
    ],
)
def test_values_are_read_as_other_programs_write_them(document, status):
    assert one(**document)["status"] == status


def test_an_id_that_json_cannot_hold_comes_back_as_null():
    assert one(id=float("nan"), reply="Done.")["id"] is None


def test_exit_0_is_proof_only_when_nothing_shows_an_agent():
    reply = "I could not complete the task."
    assert one(reply=reply, exit_code=0)["verified"]
    assert one(reply=reply, exit_code=0, prompt="Send it.")["status"] == "failed"
