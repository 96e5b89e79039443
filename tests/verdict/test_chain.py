"""The seven rules, their order, and what becomes of an `ok` afterwards."""

from dataclasses import replace

import pytest

from truecron.runs import CheckResult, Evidence, Opinion, ToolCall
from truecron.verdict.chain import explain, judge

BUSY = {"tool_calls": 20, "messages": 41, "end_reason": "cron_complete"}
PASSED = (CheckResult("file", "out.json", passed=True),)
COMMAND = {"kind": "command", "exit_code": 0}
HOUR_MS = 3_600_000


def decided(rules="default", **evidence):
    verdict = judge(Evidence(**evidence), rules)
    return verdict.status, verdict.rule


@pytest.mark.parametrize("rules", ["default", "classic"])
def test_a_run_in_flight_is_running_whatever_its_last_text_says(rules):
    prompt = "Mark each failed source with ❌, and reply [CRON_FAILURE] on an error."
    assert decided(rules, ended=False, reply=prompt) == ("running", "lifecycle")


@pytest.mark.parametrize("activity", [BUSY, {"tool_calls": 1, "messages": 3}, {}])
@pytest.mark.parametrize("reply", ["Feed check: ❌→✅.", "配置校验 ❌→✅，日报已发送。"])
def test_a_repair_is_ok_after_a_long_run_or_a_short_one(reply, activity):
    verdict = judge(Evidence(reply=reply, **activity))
    assert (verdict.status, verdict.review) == ("ok", False)


def test_a_repair_does_not_hide_a_failure_in_the_same_breath():
    reply = "Config ❌→✅, but I could not send the report because the token has expired."
    assert decided(reply=reply)[0] in ("failed", "degraded")


@pytest.mark.parametrize("rules", ["default", "classic"])
def test_the_marker_fails_a_run_however_busy_and_clean(rules):
    reply = "Collected 40 items.\n[CRON_FAILURE] the upload was refused\nSee you tomorrow."
    assert decided(rules, reply=reply, checks=PASSED, **BUSY) == ("failed", "hard_failure")


def test_each_rule_answers_only_once_those_before_it_have_nothing_to_say():
    evidence = Evidence(
        ended=False,
        error="the provider hung up",
        end_reason="length",
        checks=PASSED,
        reply="I could not complete the task.",
        tool_calls=6,
        messages=11,
    )
    steps = [
        ({}, "running", "lifecycle"),
        ({"ended": True}, "failed", "hard_failure"),
        ({"error": None}, "degraded", "trace"),
        ({"end_reason": None}, "ok", "proof"),
        ({"checks": ()}, "failed", "stated_outcome"),
        ({"reply": "Traceback (most recent call last):\nKeyError: 'x'"}, "ok", "strong_success"),
        ({"tool_calls": 5}, "failed", "keywords"),
        ({"reply": "Sent the digest."}, "ok", "default"),
    ]
    for number, (change, status, rule) in enumerate(steps, 1):
        evidence = replace(evidence, **change)
        verdict, walk = judge(evidence), explain(evidence)
        assert (verdict.status, verdict.rule, verdict.verified) == (status, rule, rule == "proof")
        assert [step.decided for step in walk] == [False] * (number - 1) + [True]
        assert walk[-1].rule == rule


@pytest.mark.parametrize(
    ("signs", "status"),
    [
        ({"owner_dead": True}, "lost"),
        ({"still_ms": 3 * HOUR_MS}, "lost"),
        ({"still_ms": HOUR_MS}, "running"),
        ({"still_ms": 3 * HOUR_MS, "owner_dead": False}, "running"),
    ],
)
def test_an_unended_run_is_lost_only_if_nobody_can_be_working_on_it(signs, status):
    assert decided(ended=False, **signs) == (status, "lifecycle")


@pytest.mark.parametrize(
    ("fault", "status", "cause"),
    [
        ({"timed_out": True, "duration_ms": 5000}, "timeout", "timed out after 5"),
        ({"exit_code": 3, "stderr": "fatal: no disk\nbye"}, "failed", "code 3: fatal: no disk"),
        ({"exit_code": -9}, "failed", "SIGKILL"),
        ({"error": "overloaded", "provider": "acme"}, "failed", "provider acme: overloaded"),
        ({"checks": (CheckResult("http", "/up", False, "503"),)}, "failed", "/up failed: 503"),
        ({"subagent_failures": ("scout: no key",)}, "failed", "scout: no key"),
        ({"declared": "failed"}, "failed", "says it failed"),
        ({"recorded": "error"}, "failed", "recorded an error"),
    ],
)
def test_nothing_overrides_a_hard_failure(fault, status, cause):
    opinion = Opinion("ok", "looks right", "All done", "judge")
    good = {"reply": "All done ✅", "checks": PASSED, "opinion": opinion, **BUSY}
    verdict = judge(Evidence(**good | fault))
    assert (verdict.status, verdict.rule) == (status, "hard_failure")
    assert cause in verdict.reason


@pytest.mark.parametrize(
    "flaw",
    [
        {"reply": ""},
        {"reply": " \n\u200b"},
        {"reply": "(no output)"},
        {"reply": "<think>I should fetch the feed first.</think>"},
        {"reply": "The three best items are", "end_reason": "length"},
        {"reply": 'Fetching.\n<tool_call>{"name": "fetch"}</tool_call>'},
        {"reply": '{"name": "shell", "arguments": {"cmd": "ls"}}'},
        {"reply": "API call failed after 3 retries: overloaded"},
        {"reply": '{"ok": false, "error": "sheet not found"}'},
        {"reply": "Sales rose 4%.", "tool_calls": 7, "tool_errors": 7},
    ],
)
def test_a_broken_turn_fails_unless_the_checks_passed(flaw):
    assert decided(**BUSY | flaw) == ("failed", "trace")
    assert decided(**BUSY | flaw, checks=PASSED) == ("degraded", "trace")


@pytest.mark.parametrize(
    "reply",
    [
        "The parser now accepts `<tool_call>` blocks.",
        "Added a sample:\n```xml\n<tool_call>{}</tool_call>\n```",
        "API error rates fell to 0.1% this week. The report is saved.",
    ],
)
def test_writing_about_markup_or_errors_is_no_broken_turn(reply):
    assert decided(reply=reply) == ("ok", "default")


def test_what_the_store_cut_is_not_held_against_the_model():
    stopped = "Eight feeds were read. Let me now write the summary:"
    assert decided(reply=stopped)[0] == "failed"
    assert decided(reply=stopped, truncated=True)[0] == "ok"
    lost_text = judge(Evidence(reply="", truncated=True))
    assert (lost_text.status, lost_text.review) == ("ok", True)
    assert decided(reply="I could not complete the task, as th", truncated=True)[0] == "failed"


def test_prose_can_only_mark_a_proven_run_for_review():
    verdict = judge(Evidence(reply="I could not complete the task.", checks=PASSED))
    assert (verdict.status, verdict.verified, verdict.review) == ("ok", True, True)
    assert decided(reply="ERROR: 3 rows skipped", **COMMAND) == ("ok", "proof")


def test_the_exit_0_of_an_agent_proves_nothing():
    assert not judge(Evidence(reply="Sent the digest.", exit_code=0)).verified


def test_only_the_final_message_is_read_as_text():
    alarming = "I could not complete the task. [CRON_FAILURE] ❌"
    verdict = judge(Evidence(reply="Sent.", prompt=alarming, job=alarming, stderr=alarming))
    assert (verdict.status, verdict.review) == ("ok", False)


@pytest.mark.parametrize(
    ("calls", "messages", "status"), [(6, 11, "ok"), (5, 11, "failed"), (6, 10, "failed")]
)
def test_strong_success_needs_more_than_5_calls_and_10_messages(calls, messages, status):
    assert decided(reply="❌", tool_calls=calls, messages=messages)[0] == status


def test_a_second_opinion_can_condemn_or_clear_but_never_verify():
    against = Opinion("failed", "the figures have no source", "rose 4%", "judge")
    condemned = judge(Evidence(reply="Sales rose 4%.", opinion=against, **BUSY))
    assert (condemned.status, condemned.quote) == ("failed", "rose 4%")
    favour = Opinion("ok", "that is the text of the quiz", "could not", "judge")
    cleared = judge(Evidence(reply="I could not complete the task.", opinion=favour))
    assert (cleared.status, cleared.verified, cleared.review) == ("ok", False, True)


@pytest.mark.parametrize(
    ("evidence", "status"),
    [
        ({"reply": "Done.", "declared": "partial"}, "degraded"),
        ({"reply": "Done.", "healed": "it took a retry"}, "degraded"),
        ({"reply": "[SILENT]", "healed": "it took a retry"}, "degraded"),
        ({"reply": "", "declared": "quiet"}, "quiet"),
        ({"gate_closed": True}, "quiet"),
        ({"reply": "\n", **COMMAND}, "quiet"),
        ({"reply": "[SILENT]", "kind": "message"}, "ok"),
        ({"reply": "[CRON_FAILURE] drill at noon", "kind": "message"}, "ok"),
    ],
)
def test_an_ok_may_yet_be_degraded_or_quiet(evidence, status):
    assert decided(**evidence)[0] == status


def test_tool_errors_are_counted_from_the_trace_when_no_count_is_given():
    tools = (ToolCall("fetch", ok=False, error="503"),) * 2
    assert decided(reply="Sales rose 4%.", tools=tools) == ("failed", "trace")
    assert decided(reply="Sales rose 4%.", tools=(*tools, ToolCall("fetch", ok=True)))[0] == "ok"


@pytest.mark.parametrize(
    ("evidence", "status"),
    [
        ({"reply": "0 ERRORS"}, "failed"),
        ({"reply": "修复 ❌→✅"}, "failed"),
        ({"reply": "No `[CRON_FAILURE]` today"}, "failed"),
        ({"reply": "Traceback", **BUSY}, "ok"),
        ({"reply": "Traceback", **BUSY, "end_reason": "stop"}, "failed"),
        ({"reply": "Traceback", **BUSY, "tool_calls": 5}, "failed"),
        ({"reply": "Traceback", **BUSY, "messages": 10}, "failed"),
        ({"reply": "I could not log in."}, "ok"),
        ({"reply": "", "exit_code": 1}, "ok"),
        ({"reply": "[SILENT]"}, "ok"),
    ],
)
def test_the_classic_rules_keep_their_blind_spots(evidence, status):
    assert decided("classic", **evidence)[0] == status
