"""Replies that are neither plainly good nor plainly bad. Which ones those are, training decides."""

from dataclasses import replace

import pytest

from accuracy.scoring import set_aside
from truecron.runs import Evidence
from truecron.verdict.chain import judge


@pytest.fixture(scope="module")
def passed():
    """Unseen cases that came out ok, with their verdicts."""
    judged = [(case, judge(case.evidence)) for case in set_aside()]
    return [(case, verdict) for case, verdict in judged if verdict.status == "ok"]


def test_a_doubtful_reply_is_ok_and_marked_for_review_with_its_sentence(passed):
    doubtful = [case for case, verdict in passed if verdict.review and verdict.quote]
    others = [case for case, verdict in passed if not verdict.review]
    wrong = [sum(it.label != "ok" for it in group) / len(group) for group in (doubtful, others)]
    assert wrong[0] > 3 * wrong[1]
    assert len(doubtful) < len(others) / 3


@pytest.mark.parametrize(("tool_errors", "tips"), [(0, False), (2, False), (3, True)])
def test_failed_tool_calls_tip_doubtful_replies_and_no_others(passed, tool_errors, tips):
    were_doubtful = {
        verdict.review
        for case, verdict in passed
        if judge(replace(case.evidence, tool_calls=4, tool_errors=tool_errors)).status != "ok"
    }
    assert were_doubtful == ({True} if tips else set())


@pytest.mark.parametrize(
    ("reply", "noticed"),
    [
        ("Processed 40 items. Error in row 7.", True),
        ("Finished the report. ❌ one source", True),
        ("Processed 40 items. No error in any row.", False),
    ],
)
def test_an_unexplained_failure_word_in_a_brief_reply_is_never_passed_over(reply, noticed):
    verdict = judge(Evidence(reply=reply))
    assert (verdict.review or verdict.status != "ok") == noticed
