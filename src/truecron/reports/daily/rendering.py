"""A report in words, for a terminal or as Markdown. Each language's words are in its own file."""

import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal

from truecron.clock import MILLISECOND, format_span
from truecron.reports.daily.summary import (
    DailyReport,
    Section,
    is_proven,
    is_taken_on_trust,
    true_status,
    unreached_channels,
)
from truecron.reports.phrasing import literal
from truecron.runs import Run, Status
from truecron.verdict.wording import holds_quote

Style = Literal["text", "markdown"]

MOST_REASONS = 3  # Under a folded line.
LONGEST_TEXT = 300  # Characters of a name, a reason, a quote or a note.

_NEED_NO_REASON = frozenset({Status.OK, Status.QUIET, Status.RUNNING})
_ALWAYS_TOTALLED = (Status.OK, Status.FAILED, Status.RUNNING)
_ALSO_TOTALLED = (Status.DEGRADED, Status.QUIET, Status.SKIPPED)


def render(report: DailyReport, lang: str, style: Style = "text") -> str:
    return _Writer(report, _wording(lang), style == "markdown").document()


@cache
def _wording(lang: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(f"{lang}.toml").read_text("utf-8"))


@dataclass(frozen=True)
class _Writer:
    report: DailyReport
    words: Mapping[str, Any]
    markdown: bool

    def document(self) -> str:
        blocks = [self.heading(self.title(), "##")]
        for section in Section:
            if lines := self.report.lines(section):
                rows = [row for runs in lines for row in self.rows(runs)]
                if self.report.problems:
                    rows.insert(0, self.heading(self.words["sections"][section], "###"))
                blocks.append("\n".join(rows))
        if not self.report.runs:
            blocks.append(self.say("no_runs"))
        blocks.append(("\n\n" if self.markdown else "\n").join(self.totals()))
        return "\n\n".join(blocks)

    def title(self) -> str:
        report = self.report
        if report.day:
            return self.say("day_title", day=report.day, zone=report.zone)
        since, until = (
            f"{instant.astimezone(report.zone):%Y-%m-%d %H:%M}"
            for instant in (report.since, report.until)
        )
        return self.say("period_title", since=since, until=until, zone=report.zone)

    def heading(self, text: str, hashes: str) -> str:
        return f"{hashes} {text}" if self.markdown else text

    def rows(self, runs: Sequence[Run]) -> Iterator[str]:
        """A run's line, or a folded job's, and what explains it."""
        bullet, indent = ("- ", "  - ") if self.markdown else ("", "   ")
        last = runs[-1]
        line = f"{true_status(last).mark} {self.times(runs)} {self.plain(last.job)}"
        if facts := [*self.size(runs), *self.standing(runs)]:
            line += " | " + " · ".join(facts)
        yield bullet + line
        for remark in self.remarks(runs):
            yield f"{indent}↳ {remark}"

    def times(self, runs: Sequence[Run]) -> str:
        first = self.time(runs[0].created_at)
        last = self.time(runs[-1].last_slot or runs[-1].created_at)
        return first if first == last else f"{first}–{last}"

    def time(self, instant: datetime) -> str:
        local = instant.astimezone(self.report.zone)
        comes_twice = local.replace(fold=0).utcoffset() != local.replace(fold=1).utcoffset()
        return local.strftime(
            ("%m-%d " if self.crosses_midnight else "") + "%H:%M" + (" %Z" if comes_twice else "")
        )

    @cached_property
    def crosses_midnight(self) -> bool:
        report = self.report
        first, last = report.since, report.until - MILLISECOND
        return first.astimezone(report.zone).date() != last.astimezone(report.zone).date()

    def size(self, runs: Sequence[Run]) -> Iterator[str]:
        """How much happened: slots or runs, else an agent's activity, else the time taken."""
        run, evidence = runs[0], runs[0].evidence
        if (slots := sum(each.slots for each in runs)) > 1:
            yield self.count("runs" if run.started_at else "slots", slots)
        elif evidence and (evidence.messages, evidence.tool_calls) != (None, None):
            activity = {"messages": evidence.messages, "tools": evidence.tool_calls}
            yield ", ".join(self.count(noun, n) for noun, n in activity.items() if n is not None)
        elif run.started_at and run.ended_at:
            yield format_span(run.ended_at - run.started_at)

    def standing(self, runs: Sequence[Run]) -> Iterator[str]:
        """What the mark alone does not say."""
        run, names = runs[-1], self.words["statuses"]
        if run.label:
            yield self.say("labelled", label=names[run.label.status], verdict=names[run.status])
        elif run.status not in _ALWAYS_TOTALLED:
            yield names[run.status]
        if is_proven(run):
            yield self.say("verified")
        elif is_taken_on_trust(run):
            yield self.say("unverified")
        if run.verdict.review and not run.label:
            yield self.say("doubtful")

    def remarks(self, runs: Sequence[Run]) -> Iterator[str]:
        last = runs[-1]
        if last.label and last.label.note:
            yield self.plain(last.label.note)
        if last.verdict.review or not _NEED_NO_REASON.issuperset((last.status, true_status(last))):
            yield from self.reasons(runs)
        if channels := sorted({name for run in runs for name in unreached_channels(run)}):
            yield self.say("undelivered", channels=self.plain(", ".join(channels)))

    def reasons(self, runs: Sequence[Run]) -> Iterator[str]:
        """The commonest reasons, each with its latest run."""
        latest = {run.verdict.reason: run for run in runs}
        tally = Counter(run.verdict.reason for run in runs)
        for reason, times in tally.most_common(MOST_REASONS):
            run = latest[reason]
            text = self.plain(reason)
            if not holds_quote(reason, run.verdict.quote):
                text += f": “{self.plain(run.verdict.quote)}”"
            repeats = f"×{times}, " if times > 1 else ""
            yield f"{text} ({repeats}{run.id[:8]})"
        if len(tally) > MOST_REASONS:
            yield self.count("other_reasons", len(tally) - MOST_REASONS)

    def totals(self) -> Iterator[str]:
        report = self.report
        by_mark: Counter[str] = Counter()
        for status, count in report.counts.items():
            by_mark[Status(status).mark] += count
        shown = [*_ALWAYS_TOTALLED, *(status for status in _ALSO_TOTALLED if by_mark[status.mark])]
        parts = (f"{s.mark}{by_mark[s.mark]} {self.words['statuses'][s]}" for s in shown)
        yield self.say("totals", totals=" / ".join(parts))
        if report.verified or report.unverified:
            yield self.say("proof", verified=report.verified, unverified=report.unverified)
        if report.labelled:
            yield self.say("labels", labelled=report.labelled, misjudged=report.misjudged)
        usage = report.usage
        if tokens := usage.input_tokens + usage.output_tokens:
            phrase = "spent_unpriced" if usage.cost_usd is None else "spent"
            yield self.say(phrase, tokens=tokens, usd=usage.cost_usd)

    def say(self, key: str, **values: object) -> str:
        return str(self.words[key]).format(**values)

    def count(self, noun: str, n: int) -> str:
        """A language with plurals gives two forms."""
        forms = self.words["counts"][noun]
        return str(forms[0 if n == 1 else -1]).format(n=n)

    def plain(self, text: str) -> str:
        """A job's own text on one line, with nothing in it read as markup."""
        line = " ".join(text.split())
        if len(line) > LONGEST_TEXT:
            line = line[: LONGEST_TEXT - 1] + "…"
        return literal(line) if self.markdown else line
