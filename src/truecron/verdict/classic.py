"""The widely used home-made chain, kept for comparison."""

import re

from truecron.runs import IN_FLIGHT, Evidence, Status, Verdict
from truecron.verdict.markers import FAILURE_MARKER

_KEYWORD = re.compile("error|失败|exception|traceback|❌", re.I)


def judge_classic(evidence: Evidence) -> Verdict:
    if not evidence.ended:
        return IN_FLIGHT
    if FAILURE_MARKER in evidence.reply:
        reason = "the final message contains the CRON_FAILURE marker"
        return Verdict(Status.FAILED, "hard_failure", reason, FAILURE_MARKER)
    calls, messages = evidence.tool_calls or 0, evidence.messages or 0
    if evidence.end_reason == "cron_complete" and calls > 5 and messages > 10:
        reason = f"it completed after {calls} tool calls and {messages} messages"
        return Verdict(Status.OK, "strong_success", reason)
    if found := _KEYWORD.search(evidence.reply):
        reason = f"the final message contains {found[0]!r}"
        return Verdict(Status.FAILED, "keywords", reason, found[0])
    return Verdict(Status.OK, "default", "the final message contains no keyword")
