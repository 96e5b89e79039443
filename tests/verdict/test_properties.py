"""What holds for any evidence."""

from dataclasses import replace
from random import Random

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from accuracy.scoring import PRACTICE, load
from truecron.runs import CheckResult, Evidence, ToolCall
from truecron.verdict.chain import explain, judge, judge_all
from truecron.verdict.prose.network import trained
from truecron.verdict.prose.sentences import split_sentences

REPLIES = [case.evidence.reply for case in load(PRACTICE)]
PIECES = (
    "error", "I could not ", "send", "no ", "失败", "无法", "❌", "→✅",
    "[CRON_FAILURE]", "[SILENT]",
    "`", "```", '"', "\n", "\r\n", "\u2028", "\v", "\t", "  ", ". ", ":", "?", "¶", "^", "<think>",
    "<tool_call>", "Let me ", "0", "401", "\x1b[31m", "\x00", "\ud800", "İ",
)  # fmt: skip
texts = st.one_of(
    st.lists(st.sampled_from(PIECES), max_size=12).map("".join),
    st.sampled_from(REPLIES),
    st.text(max_size=40),
)
counts = st.none() | st.integers(0, 12)
evidences = st.builds(
    Evidence,
    kind=st.sampled_from(["agent", "agent", "command"]),
    reply=texts,
    truncated=st.booleans(),
    end_reason=st.sampled_from([None, None, None, "length", "error"]),
    exit_code=st.sampled_from([None, None, 0, 1]),
    declared=st.sampled_from([None, None, None, "partial", "failed", "quiet"]),
    tool_calls=counts,
    messages=counts,
    tools=st.sampled_from([(), (), (ToolCall("get", ok=False, error="no\n`route`"),)]),
    checks=st.sampled_from([(), (), (CheckResult("file", "out", passed=True),)]),
)


def assert_well_worded(evidence):
    verdict = judge(evidence)
    assert verdict.reason.splitlines() == [verdict.reason]
    assert "`" not in verdict.reason
    assert len(verdict.reason) <= 300
    assert len(verdict.quote.splitlines()) <= 1
    sources = [evidence.reply, *[call.error for call in evidence.tools]]
    assert any(verdict.quote in source for source in sources)


@settings(max_examples=200)
@given(evidences)
def test_a_reason_is_one_plain_line_and_a_quote_is_in_the_evidence(evidence):
    assert_well_worded(evidence)


def test_every_practice_case_is_well_worded():
    for reply in REPLIES:
        assert_well_worded(Evidence(reply=reply))


@given(evidences)
def test_stored_evidence_gets_the_same_verdict_by_the_rule_that_show_names(evidence):
    verdict = judge(evidence)
    assert judge(Evidence.from_json(evidence.to_json())) == verdict
    assert explain(evidence)[-1].rule == verdict.rule


@given(st.lists(evidences, max_size=8), st.sampled_from(["default", "classic"]))
def test_a_verdict_does_not_depend_on_what_is_judged_beside_it(batch, rules):
    assert judge_all(batch, rules) == [judge(evidence, rules) for evidence in batch]


def test_replies_weigh_the_same_in_groups_as_alone():
    longest = "".join(f"{chr(0x4E00 + at)}İ! " for at in range(9000))
    replies = [split_sentences(reply) for reply in [*REPLIES, "", longest, longest, *REPLIES]]
    for sentences, together in zip(replies, trained().weigh(replies), strict=True):
        (alone,) = trained().weigh([sentences])
        assert len(together.weights) == len(sentences)
        np.testing.assert_allclose(together.weights, alone.weights, atol=1e-3)
        np.testing.assert_allclose(together.kinds, alone.kinds, atol=1e-3)


@given(evidences)
def test_no_text_changes_an_unended_run_or_a_bad_exit(evidence):
    assert judge(replace(evidence, ended=False)).status == "running"
    assert judge(replace(evidence, exit_code=2)).status == "failed"


@given(evidences)
def test_only_checks_or_a_commands_exit_verify(evidence):
    assert not judge(replace(evidence, kind="agent", checks=())).verified


def test_line_ends_padding_and_colour_change_no_verdict():
    for reply in REPLIES[::3]:
        forms = (reply.replace("\n", "\r\n"), f"\n  {reply} \n\n", reply.replace("'", "’"))
        status = judge(Evidence(reply=reply)).status
        assert [judge(Evidence(reply=form)).status for form in forms] == [status] * 3, reply
    assert judge(Evidence(reply="\x1b[31mError: no such table\x1b[0m")).status == "failed"


def test_saying_it_all_again_changes_no_verdict():
    for reply in REPLIES[::7]:
        once, often = (judge(Evidence(reply=f"{reply}\n" * times)).status for times in (2, 4))
        assert once == often, reply


def test_a_megabyte_is_read_at_both_ends():
    filler = "Item 17 is in stock at the usual price.\n" * 25_000
    assert judge(Evidence(reply=filler)).status == "ok"
    for reply in (f"I could not complete the task.\n{filler}", f"{filler}Now let me send it:"):
        assert judge(Evidence(reply=reply)).status in ("failed", "degraded")


def test_words_that_tell_of_nothing_are_not_a_failure():
    nouns = [
        "digest",
        "body",
        "weather",
        "river",
        "model",
        "answer",
        "window",
        "report",
        "garden",
        "final",
        "item",
        "summary",
    ]
    random = Random(0)
    replies = [" ".join(random.choices(nouns, k=random.randint(1, 8))) for _ in range(300)]
    assert [reply for reply in replies if judge(Evidence(reply=reply)).status != "ok"] == []
