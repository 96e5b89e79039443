"""Rule 3: what the shape of an agent's turn gives away."""

import re

from truecron.runs import Status, Verdict
from truecron.verdict import markers
from truecron.verdict.case import Case, Undecided
from truecron.verdict.wording import counted

_CUT_OFF_ENDS = frozenset(
    {"length", "max_tokens", "max_output_tokens", "max_turns", "max_iterations", "tool_calls"}
    | {"tool_use", "tooluse", "cron_incomplete_no_output"}
)
_PLACEHOLDER = re.compile(
    r"[(\[](?:empty|no (?:response|output|content|reply)[\w ]{0,20})[)\].]+|null|undefined"
    r"|no response (?:generated|from \w+)\.?|[\s.…`*_\u200b-\u200d\ufeff-]*+",
    re.I,
)
# What agent frameworks and providers write in the place of a reply.
_PROVIDER_WORDS = (
    r"api (?:call|request) failed|api (?:error(?! [a-z])|rate limit|provider returned)",
    r"(?:\w{1,12} ){1,4}api error \(?[45]\d\d|error code: [45]\d\d",
    r"(?:llm|model|provider) (?:request |call )?(?:error|failed|rejected|timed out|returned)",
    r"provider finish_reason|upstream error|unhandled stop reason|no reply: the model",
    r"all (?:models|providers) failed|agent (?:failed before|couldn.t generate)",
    r"(?:http )?[45]\d\d\W{1,4}(?:\w+_error|status code|bad request|insufficient|no available)",
    r'(?:http )?[45]\d\d\W{1,4}(?:type|error)"',
    r"context (?:overflow|length exceeded|window exceeded)|this model.s maximum context",
    r"request timed out before|request (?:was )?aborted|connection error\W*\Z",
    r"the (?:ai service|model) (?:is (?:temporarily|currently)|returned)",
    r"you(?:.ve| have)? (?:hit|reached|exceeded) your [\w ]{0,20}(?:usage limit|rate limit|quota)",
    r"you(?:.ve| have)? hit your limit|(?:your )?credit balance is too low",
    r"rate limit (?:exceeded|reached)(?: for|:)|insufficient (?:credits|balance|quota)\W*\Z",
    r"no api key found|(?:invalid|incorrect) api key|this version of \w+ is no longer supported",
    r"an error occurred while processing|an? (?:unknown|unexpected|internal) error",
    r"message ordering conflict|operation interrupted|i reached the maximum",
    r'type":\s*"error"|error":\s*(?:\{|"[^"])',
)
_PROVIDER_ERROR = re.compile(rf"\W{{0,8}}+(?:error: )?(?:{'|'.join(_PROVIDER_WORDS)})", re.I)
# A tool's own result, passed on as the reply: a framework's one-line warning, or failure in JSON.
_TOOL_ERROR = re.compile(
    r"⚠\ufe0f? [^\w\s]{1,3} \w[\w ]{0,30}(?::[^\n]{0,400}?)? failed\b[^\n]*\Z"
    r"|(?:```(?:json)?\s*+)?\{[^{\[]{0,200}?"
    r'"(?:(?:ok|success)":\s*false|status":\s*"(?:error|failed|failure)")',
    re.I,
)


def trace(case: Case) -> Verdict | Undecided:
    evidence = case.evidence
    if evidence.kind != "agent" or evidence.gate_closed:
        return Undecided("no agent ran")
    if flaw := _broken_reply(case) or _unsupported_reply(case):
        status = Status.DEGRADED if evidence.checks else Status.FAILED
        return Verdict(status, "trace", *flaw)
    if evidence.truncated and not case.message:
        return Undecided("the store kept no reply", doubtful=True)
    if case.tool_calls == 0 and case.silent_token and not evidence.checks:
        finding = "it fell silent without calling a tool"
        return Undecided(finding, doubtful=True, quote=case.silent_token)
    return Undecided("the reply is whole")


def _broken_reply(case: Case) -> tuple[str, str] | None:
    """The reason and the quote, if the reply is no answer at all."""
    evidence, message = case.evidence, case.message
    if evidence.end_reason in _CUT_OFF_ENDS:
        return f"the reply was cut off ({evidence.end_reason})", message[-120:].rpartition("\n")[2]
    if _PLACEHOLDER.fullmatch(message):
        excused = evidence.truncated or evidence.declared == "quiet"
        return None if excused else ("the agent's reply is empty", message)
    if call := markers.leaked_call(message):
        return "the reply is malformed: a tool call was written as text and never ran", call
    if _PROVIDER_ERROR.match(message) and not _goes_on(message):
        return f"the reply is a provider's error: {message}", message
    if _TOOL_ERROR.match(message) and not _goes_on(message):
        return f"the reply is only a tool's error: {message}", message
    return None


def _goes_on(message: str) -> bool:
    """It only opens like an error, as a report on API errors may."""
    from truecron.verdict.prose.outcome import shows_result

    return shows_result(message)


def _unsupported_reply(case: Case) -> tuple[str, str] | None:
    """A reply that admits the failure is left to rule 5, which quotes it."""
    calls = case.tool_calls
    if not calls or case.tool_errors < calls:
        return None
    found = case.suspicion
    if not case.evidence.checks and found and found.is_stated and found.status is Status.FAILED:
        return None
    reason = f"the reply is unsupported: every tool call failed ({counted(calls, 'call')})"
    if call := next((call for call in case.evidence.tools if call.error), None):
        return f"{reason}; {call.name}: {call.error}", call.error
    return reason, case.message
