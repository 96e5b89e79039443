"""Where a second opinion overruled the rules. A judge model can be wrong, so a person is told."""

from dataclasses import replace

from truecron.runs import Attempt, Run, Status
from truecron.verdict.chain import judge
from truecron.verdict.markers import strip_markers

_REPORTED = (Status.OK, Status.DEGRADED)


def is_doubted(attempt: Attempt) -> bool:
    """Its reply would have been the run's report, but for the judge."""
    return attempt.verdict.status.is_failure and _by_rules_alone(attempt) in _REPORTED


def doubted_replies(run: Run) -> list[str]:
    replies = (strip_markers(each.evidence.reply) for each in run.attempts if is_doubted(each))
    return list(dict.fromkeys(replies))


def would_be_degraded(run: Run) -> bool:
    return Status.DEGRADED in map(_by_rules_alone, run.attempts)


def was_cleared(run: Run) -> bool:
    """It is `ok`, and would have been a problem but for the judge."""
    if run.status is not Status.OK or not run.attempts:
        return False
    return _by_rules_alone(run.attempts[-1]) is not Status.OK


def _by_rules_alone(attempt: Attempt) -> Status:
    if attempt.evidence.opinion is None:
        return attempt.verdict.status
    return judge(replace(attempt.evidence, opinion=None)).status
