"""Rules 4 to 7: proof, and failing that, the agent's word."""

from truecron.runs import Status, Verdict
from truecron.verdict.case import Case, Undecided
from truecron.verdict.wording import counted

STRONG_TOOL_CALLS = 5
STRONG_MESSAGES = 10


def proof(case: Case) -> Verdict | Undecided:
    evidence = case.evidence
    if evidence.kind == "message":
        return Verdict(Status.OK, "proof", "a fixed message, delivered as written", verified=True)
    if evidence.gate_closed:
        return Verdict(Status.OK, "proof", "the collector found no work", verified=True)
    if evidence.checks:
        reason = f"{counted(len(evidence.checks), 'check')} passed{_recovered(case)}"
        if evidence.kind == "agent" and (stated := _stated(case)):
            reason = f"{reason}, though {stated.reason}"
            return Verdict(Status.OK, "proof", reason, stated.quote, verified=True, review=True)
        return Verdict(Status.OK, "proof", reason, verified=True)
    if evidence.kind == "command":
        return Verdict(Status.OK, "proof", "the command exited with code 0", verified=True)
    return Undecided("the job has no checks")


def stated_outcome(case: Case) -> Verdict | Undecided:
    """A second opinion may condemn a run, or clear one whose words were misread."""
    stated, opinion = _stated(case), case.evidence.opinion
    if not opinion:
        return stated or Undecided("the reply states no failure of its own")
    reason = f"second opinion of {opinion.model}: {opinion.reason}"
    if opinion.status in (Status.FAILED, Status.DEGRADED):
        return Verdict(Status(opinion.status), "stated_outcome", reason, opinion.quote)
    would_go_untold = case.silent_token or case.evidence.declared == "quiet"
    if case.suspicion and case.suspicion.is_sure and not would_go_untold:
        return Verdict(Status.OK, "stated_outcome", reason, opinion.quote, review=True)
    return stated or Undecided(f"the reply states no failure of its own; {reason}")


def strong_success(case: Case) -> Verdict | Undecided:
    calls, messages = case.tool_calls or 0, case.evidence.messages or 0
    if calls > STRONG_TOOL_CALLS and messages > STRONG_MESSAGES:
        reason = f"a clean end after {calls} tool calls and {messages} messages{_recovered(case)}"
        return Verdict(Status.OK, "strong_success", reason)
    return Undecided(f"not more than {STRONG_TOOL_CALLS} tool calls and {STRONG_MESSAGES} messages")


def keywords(case: Case) -> Verdict | Undecided:
    if not (found := case.suspicion):
        return Undecided("no failure word that stands and is about this run")
    quote = found.sentence
    if found.is_sure:
        return Verdict(Status.FAILED, "keywords", f"the reply reports: {quote}", quote)
    return Undecided("the reply may tell of a failure of its own", doubtful=True, quote=quote)


def _stated(case: Case) -> Verdict | None:
    if not (found := case.suspicion) or not found.is_stated:
        return None
    reason = f"the reply {found.says}: {found.sentence}"
    return Verdict(found.status, "stated_outcome", reason, found.sentence)


def _recovered(case: Case) -> str:
    return f"; it recovered from {counted(case.tool_errors, 'tool error')}" * bool(case.tool_errors)
