"""Choosing the step that a person should take, from the cause of a failure."""

import re
from collections.abc import Mapping

from truecron.reports.overruled import is_doubted
from truecron.runs import Evidence, Run, Status

_Signs = Mapping[str, re.Pattern[str]]


def _signs(**patterns: str) -> _Signs:
    return {name: re.compile(pattern, re.IGNORECASE) for name, pattern in patterns.items()}


def _http(codes: str) -> str:
    """A status code where one is meant, and not any number that looks like one."""
    return rf"(?:http|status|code|error|returned|answered|got)\W{{0,4}}(?:{codes})\b"


_LOGIN = (
    rf"{_http('401|403')}|unauthori[sz]ed|forbidden|authenticat|credential|not logged in"
    r"|(?:api[ _-]?key|token|login|session|password).{0,20}"
    r"(?:invalid|expired|missing|revoked|not set)"
    r"|(?:invalid|expired|missing|incorrect|no).{0,12}(?:api[ _-]?key|token\b|password)"
    r"|未授权|认证失败|登录.{0,4}(?:过期|失效)|인증.{0,4}(?:실패|만료)"
)
_CREDIT = (
    rf"{_http('402')}|payment required|insufficient.(?:credit|balance|funds|quota)"
    r"|billing|credit balance|余额不足"
)
_RATE = rf"{_http('429')}|rate.?limit|too many requests|quota|限流"

# In each table the first sign that is found decides. The names are keys of the wording files.
_OF_A_PROVIDER = _signs(
    provider_credit=_CREDIT,
    provider_login=_LOGIN,
    provider_rate=_RATE,
    provider_context=r"context.(?:length|window)|too (?:long|large)|maximum.{0,20}tokens",
    provider_request=rf"{_http('400|404|422')}|model.{{0,60}}not.(?:found|exist)",
)
_OF_ANYTHING = _signs(
    bug=r"(?:bug|fault|internal error) in truecron|truecron.{0,20}(?:internal error|bug)",
    budget=r"\bbudget\b",
    disk=r"no space left|disk (?:is )?full|disk quota|ENOSPC|磁盘.{0,4}(?:满|不足)",
    memory=r"out of memory|MemoryError|cannot allocate memory|\bOOM\b",
    module=r"ModuleNotFoundError|ImportError|cannot find module|no module named",
    program=r"command not found|not (?:found )?on (?:the )?PATH",
    variable=r"\$\{\w+\} is not set|unbound variable|environment variable",
    model=r"no model|unknown (?:model|provider)|model.{0,60}not allowed",
    denied=r"sandbox|(?:tool|approval).{0,40}(?:denied|not allowed|required)|denied.{0,20}tool",
    credit=_CREDIT,
    login=_LOGIN,
    rate=_RATE,
    permission=r"permission denied|operation not permitted|read-only file system|EACCES|权限",
    certificate=r"certificate|\bSSL\b|\bTLS\b",
    network=r"connection.{0,8}(?:refused|reset|error|aborted)|could not (?:resolve|connect)"
    r"|name resolution|name or service|unreachable|ECONN|ENOTFOUND|(?:read|connect\w*) time",
    service=rf"{_http('50[0-4]')}|bad gateway|service unavailable|internal server error",
    path=r"no such file|FileNotFoundError|ENOENT|not a directory",
)
_BY_EXIT_CODE = {126: "permission", 127: "program", 137: "killed", -9: "killed"}
_BY_STATUS = {Status.LOST: "lost", Status.MISSED: "missed", Status.CANCELLED: "stopped"}
_BY_RULE = {"trace": "unusable_reply", "stated_outcome": "blocked", "keywords": "blocked"}


def action_for(run: Run) -> str:
    """The name of the step. The job's own work is asked before its fallback."""
    if run.status in _BY_STATUS:
        return _BY_STATUS[run.status]
    if run.attempts and is_doubted(run.attempts[0]):
        return "second_opinion"
    tried = [(attempt.verdict, attempt.evidence) for attempt in run.attempts]
    for verdict, evidence in tried or [(run.verdict, Evidence())]:
        cause = f"{verdict.reason}\n{verdict.quote}"
        if action := _from_evidence(evidence, cause) or _BY_RULE.get(verdict.rule):
            return action
    return "timeout" if run.status is Status.TIMEOUT else "other"


def _from_evidence(evidence: Evidence, cause: str) -> str | None:
    if evidence.timed_out:
        return "timeout"
    if evidence.provider:
        return _first_sign(_OF_A_PROVIDER, cause) or "provider_down"
    failed_checks = [check.kind for check in evidence.checks if not check.passed]
    if failed_checks and not evidence.exit_code and not evidence.error:
        return "check_file" if failed_checks[0] == "file" else "check"
    return _first_sign(_OF_ANYTHING, cause) or _BY_EXIT_CODE.get(evidence.exit_code or 0)


def _first_sign(signs: _Signs, cause: str) -> str | None:
    return next((name for name, sign in signs.items() if sign.search(cause)), None)
