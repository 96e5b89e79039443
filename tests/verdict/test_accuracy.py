"""Floors under the scores. All cases are model-written and model-labelled."""

from functools import partial

import pytest

from accuracy.__main__ import main
from accuracy.scoring import PRACTICE, load, score, set_aside
from training.examples import corpus


@pytest.mark.parametrize(
    ("cases", "caught", "alarms"),
    [(load, 0.85, 0.02), (partial(load, PRACTICE), 0.9, 0.02), (set_aside, 0.7, 0.03)],
    ids=["samples", "practice", "set aside"],
)
def test_hidden_failures_are_flagged_and_good_runs_are_not(cases, caught, alarms):
    result = score(cases(), "default")
    assert result.rate("failed") >= caught
    assert result.rate("good") <= alarms


def test_a_mistyped_header_does_not_become_part_of_the_reply_before_it(tmp_path):
    (tmp_path / "en.txt").write_text("@@ ok plain en a\nSent.\n@@ faild tool en a\nNo key.\n")
    with pytest.raises(ValueError, match=r"en\.txt.*faild"):
        corpus(tmp_path)


def test_no_held_out_reply_is_in_the_corpus():
    learnt = {example.reply for example in corpus()} | {it.evidence.reply for it in load(PRACTICE)}
    held_out = [case.evidence.reply for case in load() if case.held_out]
    # A stock phrase, such as a silent token, is everywhere.
    assert sum(reply in learnt for reply in held_out if len(reply) > 40) == 0


def test_the_tables_show_both_rule_sets_by_language_and_kind(capsys, monkeypatch):
    monkeypatch.setattr("sys.argv", ["accuracy"])
    main()
    printed = capsys.readouterr().out
    for row in (
        "default rules",
        "classic rules",
        "held out",
        "set aside",
        "language zh",
        "kind promise",
    ):
        assert row in printed
