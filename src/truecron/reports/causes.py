"""Why a run failed, in one line, and whether two failures have the same cause."""

import hashlib
import re

from truecron.redaction import Redactor
from truecron.runs import Run, Status, Verdict
from truecron.verdict.markers import leaked_call
from truecron.verdict.wording import holds_quote

MAX_CAUSE_CHARACTERS = 400

_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_WEEKDAY = "(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?"
_UNIT = (
    "[nµμum]s|s|m|h|d|(?:milli|micro)?sec(?:ond)?s?|min(?:ute)?s?|h(?:ou)?rs?|days?"
    "|[kmgt]i?b|bytes?|tokens?|毫秒|秒|分钟|小时|天|초|분|시간|일"
)
_ID_WORD = "p?id|uuid|req|request|trace|txn|transaction|session|job|task|run|line|row|attempt|try"
_CODE_WORD = "exit|exited|code|status|signal|errno|error|returned"
_HTTP_ERROR = r"4[0-2]\d|431|451|5[0-2]\d"

# Masked one after the other. Of a match, only its group `keep` stays.
_PASSING_DETAILS = [
    re.compile(pattern, re.IGNORECASE | re.ASCII)
    for pattern in (
        # Temporary paths.
        r"""(?:/private)?(?:/var/folders|/var/tmp|/dev/shm|/run/user|/tmp)/[^\s'"`:,)]*""",
        r"\btmp[._]?\w{6,}",
        # Ids, known by their form or by the word before them.
        r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b",
        r"""(?P<keep>(?:\b|_|(?-i:(?=Id)))(?:p?id|uuid)["']? ?[=:] ?["']?)[\w-]+""",
        r"(?P<keep>\b(?:req|trace|span|msg|call)_)[a-z0-9]{6,}\b",
        rf"(?P<keep>\b(?:{_ID_WORD})[ =:_#-]{{1,3}}|#)[a-z]*\d[a-z0-9]*",
        # Dates, times, durations and sizes.
        rf"\b{_WEEKDAY},?(?= +(?:\d|{_MONTH}))",
        rf"\b(?:{_MONTH})(?:r?uary|ch|il|e|y|ust|t?ember|ober)?(?= +\d)",
        rf"\b(?:\d+(?:\.\d+)? ?(?:{_UNIT}))+(?!\w)",
        r"\b\d+(?:[-/:.,t]\d+)+(?:z| ?[ap]m)?\b",
        # Any other word with a digit in it, or of hex digits only, unless it is an error's code.
        rf"""(?P<keep>\b(?:{_CODE_WORD})[ =:"']{{1,4}}-?\d{{1,3}}\b"""
        rf"|(?<![\w/-])(?:{_HTTP_ERROR})(?![\w/-]))"
        r"|[a-z]*\d[a-z0-9]*|\b[a-f]{4,}\b",
    )
]
_MASKS_IN_A_ROW = re.compile(r"\0(?:[\s,.:+_-]*\0)+")


def one_line(text: str, redact: Redactor) -> str:
    # Redacted first: a secret that has been cut or re-spaced would no longer be found.
    line = " ".join(redact(text).split())
    return line if len(line) <= MAX_CAUSE_CHARACTERS else line[:MAX_CAUSE_CHARACTERS] + "…"


def cause_of(verdict: Verdict, redact: Redactor) -> str:
    """The verdict's reason, with its quote unless the reason holds that or it is markup."""
    reason, quote = one_line(verdict.reason, redact), one_line(verdict.quote, redact)
    return reason if holds_quote(reason, quote) or leaked_call(quote) else f"{reason}: “{quote}”"


def first_cause_of(run: Run, redact: Redactor) -> str | None:
    """Why the first of two attempts failed, unless the second failed in the same way."""
    if len(run.attempts) < 2:
        return None
    first = cause_of(run.attempts[0].verdict, redact)
    return None if fingerprint(first) == fingerprint(cause_of(run.verdict, redact)) else first


def fingerprint(cause: str) -> str:
    """The same for texts that differ only in ids, counts, times, durations and temporary paths."""
    for detail in _PASSING_DETAILS:
        cause = detail.sub(lambda found: f"{found.groupdict().get('keep') or ''}\0", cause)
    essence = _MASKS_IN_A_ROW.sub("\0", cause).casefold()
    return hashlib.sha256(essence.encode(errors="replace")).hexdigest()[:16]


def fingerprint_of(run: Run, redact: Redactor) -> str:
    stage = run.evidence.stage if run.evidence else None
    if run.status in (Status.TIMEOUT, Status.LOST):
        # Whatever it printed last is where it happened to be, not why it ended.
        return f"{run.status}:{stage or ''}"
    causes = (first_cause_of(run, redact) or "", cause_of(run.verdict, redact))
    return fingerprint(" ".join(causes).replace(run.id, "0"))
