import tomllib
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from string import Formatter
from zoneinfo import ZoneInfo

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from support.history import past_run
from truecron.errors import UsageError
from truecron.redaction import Redactor
from truecron.reports import daily
from truecron.reports.causes import cause_of
from truecron.reports.daily import build_report, day_bounds, parse_day, render
from truecron.reports.daily.periods import choose_period, parse_since
from truecron.runs import Delivery, Evidence, Label, Status, TurnRecord, Usage, Verdict
from truecron.verdict.chain import judge

SHANGHAI, NEW_YORK = ZoneInfo("Asia/Shanghai"), ZoneInfo("America/New_York")
DAY = date(2026, 5, 4)
NOW = datetime(2026, 5, 4, 17, tzinfo=UTC)
HOUR = timedelta(hours=1)


def at(hour, minute=0):
    return datetime(2026, 5, 4, hour, minute, tzinfo=SHANGHAI).astimezone(UTC)


def report_of(*runs, day=DAY, zone=SHANGHAI):
    return build_report(runs, *day_bounds(day, zone), zone, now=NOW)


def lines_of(*runs, lang="en", **where):
    return render(report_of(*runs, **where), lang, "text").splitlines()


@pytest.mark.parametrize(
    ("lang", "line", "totals"),
    [
        ("en", "⏳ 03:00 AutoQuant | 5 messages, 3 tools", "✅1 ok / ❌0 failed / ⏳2 running"),
        ("zh", "⏳ 03:00 AutoQuant | 5条消息, 3次工具", "汇总：✅1 成功 / ❌0 异常 / ⏳2 运行中"),
        (
            "ko",
            "⏳ 03:00 AutoQuant | 메시지 5개, 도구 3회",
            "합계: ✅1 성공 / ❌0 실패 / ⏳2 실행 중",
        ),
    ],
)
def test_line_and_totals(lang, line, totals):
    in_flight = Evidence(ended=False, messages=5, tool_calls=3, reply="❌ is in the prompt")
    runs = [
        past_run("AutoQuant", at(3), "running", evidence=in_flight),
        past_run("News", at(3), "running"),
        past_run("Backup", at(1)),
    ]
    assert {line, totals} <= set(lines_of(*runs, lang=lang))
    assert not report_of(*runs).problems


def test_every_language_has_the_same_phrases_with_the_same_blanks():
    def blanks(words):
        if isinstance(words, dict):
            return {key: blanks(value) for key, value in words.items()}
        return {name for _, name, _, _ in Formatter().parse("".join(words)) if name}

    files = Path(daily.__file__).parent.glob("*.toml")
    shapes = {file.stem: blanks(tomllib.loads(file.read_text("utf-8"))) for file in files}
    assert shapes["en"] == shapes["zh"] == shapes["ko"]
    assert shapes["en"]["statuses"].keys() == set(Status)


def test_problems_come_first_with_their_reasons_and_hidden_failures_lead():
    audited = {"source": "hermes", "origin": "/h", "recorded": "ok"}
    assert lines_of(
        past_run("fine", at(1), verified=True),
        past_run("told", at(2), evidence=Evidence(messages=1, tool_calls=1)),
        past_run("slow", at(8), "timeout", reason="no end after 300s", id="t1"),
        past_run("mail", at(9), "failed", reason="no login", quote="401", id="h1", **audited),
    ) == [
        "Daily report: 2026-05-04 (Asia/Shanghai)",
        "",
        "Recorded ok, really failed",
        "❌ 09:00 mail | 2s",
        "   ↳ no login: “401” (h1)",
        "",
        "Problems",
        "❌ 08:00 slow | 2s · timeout",
        "   ↳ no end after 300s (t1)",
        "",
        "Other runs",
        "✅ 01:00 fine | 2s · verified",
        "✅ 02:00 told | 1 message, 1 tool · unverified",
        "",
        "✅2 ok / ❌2 failed / ⏳0 running",
        "Done: 1 verified, 1 on the agent's word",
    ]


def test_a_frequent_job_is_folded_and_its_one_failure_is_not_lost_in_the_fold():
    runs = [past_run("ping", at(0, m), "failed" if m == 30 else "quiet") for m in range(60)]
    lines = lines_of(*runs)
    assert [line for line in lines if "ping" in line] == [
        "❌ 00:30 ping | 2s",
        "💤 00:00–00:59 ping | 59 runs · quiet · unverified",
    ]
    assert "✅0 ok / ❌1 failed / ⏳0 running / 💤59 quiet" in lines


def test_folded_failures_keep_their_commonest_reasons():
    reasons = ["disk full"] * 5 + ["a", "b", "c", "d"]
    runs = [past_run("x", at(0, n), "failed", reason=r, id=f"r{n}") for n, r in enumerate(reasons)]
    assert lines_of(*runs)[3:8] == [
        "❌ 00:00–00:08 x | 9 runs",
        "   ↳ disk full (×5, r4)",
        "   ↳ a (r5)",
        "   ↳ b (r6)",
        "   ↳ and 2 other reasons",
    ]


def test_a_missed_stretch_counts_its_slots():
    stretch = past_run("hourly", at(2), "missed", slots=4, last_slot=at(5))
    assert report_of(stretch).counts["missed"] == 4
    expected = {"❌ 02:00–05:00 hourly | 4 slots · missed", "✅0 ok / ❌4 failed / ⏳0 running"}
    assert expected <= set(lines_of(stretch))


def test_a_label_is_shown_and_counted_with_the_verdict_beside_it():
    wrong = past_run("a", at(1), verified=True, label=Label(Status.FAILED, "made up", NOW))
    right = past_run("b", at(2), "timeout", label=Label(Status.FAILED, "", NOW))
    lines = lines_of(wrong, right)
    assert lines[3:5] == ["❌ 01:00 a | 2s · labelled failed, judged ok", "   ↳ made up"]
    assert lines[-2:] == ["✅0 ok / ❌2 failed / ⏳0 running", "Reviewed: 2, of which 1 misjudged"]


def test_a_fold_loses_no_note_and_a_run_labelled_failed_has_its_id():
    runs = [past_run("a", at(n), label=Label(Status.FAILED, f"note {n}", NOW)) for n in range(8)]
    text = "\n".join(lines_of(*runs))
    assert all(f"↳ note {n}\n   ↳ because ({run.id[:8]})" in text for n, run in enumerate(runs))


def test_spending_is_summed_and_an_unknown_price_is_not_called_free():
    def spending(usd):
        run = past_run("a", at(1))
        turn = TurnRecord(usage=Usage(1, 1000, 200, usd))
        return replace(run, attempts=(replace(run.attempts[0], turn=turn),))

    assert lines_of(spending(0.4), spending(0.25))[-1] == "Spent: 2,400 tokens, $0.65"
    assert lines_of(spending(None))[-1] == "Spent: 1,200 tokens, price unknown"


def test_a_failed_delivery_is_a_problem_that_leaves_the_status_alone():
    run = past_run("a", at(1), deliveries=(Delivery("chat", "dead"), Delivery("mail", "pending")))
    report = report_of(run)
    assert (report.problems, report.counts["ok"]) == ([run], 1)
    assert "   ↳ Not delivered to chat" in lines_of(run)


@given(st.text("ab1 _*`[]()<>!#&;~|\\-\n:/中", min_size=1, max_size=30).filter(str.strip))
@example("a`b`c")
@example("[x](http://a) <b>")
def test_a_jobs_text_stays_text_in_markdown(text):
    label = Label(Status.FAILED, text, NOW)
    report = report_of(past_run(text, at(1), "failed", reason=text, label=label))
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(render(report, "en", "markdown"))
    inlines = [token.children for token in tokens if token.type == "inline"]
    assert {child.type for children in inlines for child in children} <= {"text", "code_inline"}
    shown = ["".join(child.content for child in children) for children in inlines]
    assert shown == [line.strip() for line in render(report, "en", "text").splitlines() if line]


def test_long_text_is_cut_with_a_mark():
    line = lines_of(past_run("a", at(1), "failed", reason="x" * 10_000, id="r"))[4]
    assert line == f"   ↳ {'x' * 299}… (r)"


@pytest.mark.parametrize(
    ("zone", "day", "hours"),
    [
        ("America/New_York", date(2026, 3, 8), 23),
        ("America/New_York", date(2026, 11, 1), 25),
        ("America/Havana", date(2026, 3, 8), 23),  # It has no midnight,
        ("America/Havana", date(2026, 11, 1), 25),  # and this day has two.
    ],
)
def test_a_day_on_which_the_clocks_change(zone, day, hours):
    zone = ZoneInfo(zone)
    since, until = day_bounds(day, zone)
    assert until - since == hours * HOUR
    assert since.astimezone(zone).date() == day != (since - HOUR / 60).astimezone(zone).date()


def test_the_two_runs_of_a_repeated_hour_can_be_told_apart():
    first = datetime(2026, 11, 1, 5, 30, tzinfo=UTC)
    runs = [past_run("a", first + n * HOUR, "running") for n in range(3)]
    lines = lines_of(*runs, day=date(2026, 11, 1), zone=NEW_YORK)
    assert lines[2:5] == ["⏳ 01:30 EDT a", "⏳ 01:30 EST a", "⏳ 02:30 a"]


@pytest.mark.parametrize("hours", [24, 72])
def test_a_report_that_crosses_midnight_dates_its_lines(hours):
    report = build_report(
        [past_run("a", at(3), "running")], NOW - hours * HOUR, NOW, SHANGHAI, now=NOW
    )
    assert "⏳ 05-04 03:00 a" in render(report, "en", "text")


def test_days_and_times_are_read_in_the_users_zone():
    assert parse_day("Yesterday", SHANGHAI, NOW) == DAY
    assert parse_day("yesterday", NEW_YORK, NOW) == date(2026, 5, 3)
    assert parse_since("24h", SHANGHAI, NOW) == NOW - 24 * HOUR
    assert parse_since("2026-05-04", SHANGHAI, NOW) == at(0)
    assert parse_since("2026-05-04 09:00", SHANGHAI, NOW) == at(9)
    assert parse_since("2026-05-04T01:00Z", SHANGHAI, NOW) == at(9)


@pytest.mark.parametrize(
    ("day", "since", "cause"),
    [
        ("2026-02-30", None, "not a day"),
        ("9999-12-31", None, "not a day"),
        ("", None, "not a day"),
        (None, "soon", "not a time"),
        (None, "0001-01-01 00:00", "not a time"),
        (None, "2030-01-01", "in the future"),
        ("today", "24h", "not both"),
    ],
)
def test_a_bad_period_is_refused_with_its_cause(day, since, cause):
    with pytest.raises(UsageError, match=cause):
        choose_period(day, since, SHANGHAI, NOW)


def test_a_quote_is_not_repeated_after_a_reason_that_holds_its_start():
    error = "the model's address refused the connection. " * 7
    verdict = Verdict(Status.FAILED, "hard_failure", f"provider x: {error[:280]}…", error)
    assert cause_of(verdict, Redactor()) == verdict.reason


@pytest.mark.parametrize("style", ["text", "markdown"])
@pytest.mark.parametrize("line", ["no *such* table", "no `such` table", "no \x1b[31msuch table"])
def test_a_quote_with_markup_is_not_repeated_either(line, style):
    verdict = judge(Evidence(kind="command", exit_code=1, stderr=line))
    run = past_run("a", at(1), "failed", reason=verdict.reason, quote=verdict.quote)
    assert render(report_of(run), "en", style).count("table") == 1
