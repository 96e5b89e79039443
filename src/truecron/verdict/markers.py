"""What a reply may hold besides prose: silent tokens, leaked reasoning and tool-call markup."""

import re

FAILURE_MARKER = "[CRON_FAILURE]"

# "Silent" and "No reply" are also plain English, so without brackets they need capitals.
_TOKEN = r"(?:\[ ?SILENT ?\]?|\[?(?:NO_REPLY|HEARTBEAT_OK|(?-i:SILENT|NO REPLY))\]?)"
_DRESSING = r"""[\s*_`"'“”.。!！\u200b\ufeff]"""
_SILENT_LINE = re.compile(
    rf'(?:{_DRESSING}*+{_TOKEN})++{_DRESSING}*+|\{{\s*"action"\s*:\s*"{_TOKEN}"\s*\}}', re.I
)
_EXPLICIT_TOKEN = r"[*`]{0,2}(?:\[SILENT\]|NO_REPLY|HEARTBEAT_OK)[*`]{0,2}"
_LEADING_TOKEN = re.compile(rf"{_EXPLICIT_TOKEN}(?: *[-—–:：,，.。])?\s*(?![a-z_])")
_TRAILING_TOKEN = re.compile(rf"(?<=[.!。！—)）]) *{_EXPLICIT_TOKEN}\.?\Z")
_TOKEN_HINT = re.compile("[SsRrTt](?i:ilent|eply|_ok)")
_TOKEN_REACH = 40

_REASONING_TAG = "(?:think|thinking|thought|reasoning|reasoning_scratchpad)"
_REASONING = re.compile(
    rf"^[ \t]*<{_REASONING_TAG}>.*?(?:</{_REASONING_TAG}>|(?=<final>)|\Z)|</?final>",
    re.I | re.S | re.M,
)
_REASONING_END = re.compile(rf"(?<!`)</{_REASONING_TAG}>", re.I)

_CALL_TAG = (
    r"(?:\w{1,20}:|[|｜]{1,2}DSML[|｜]{1,2})?(?:tool_calls?|tool_use|tool_code|function_calls?)"
)
_CODE = r"```(?!tool_c).*?(?:```|\Z)|`[^`\n]{1,200}`"
_CALLS = (
    rf"<{_CALL_TAG}[ >].*?(?:</{_CALL_TAG}>|\Z)",
    r"<(?:\w{1,20}:)?invoke name=.*?(?:</(?:\w{1,20}:)?invoke>|\Z)",
    r"<function(?:=| name=).*?(?:</function>|\Z)",
    r"<(?:arg_key>|parameter(?:=| name=)).*",
    r"<[|｜]tool[_▁]call.*",
    r"(?:<\|start\|>assistant)?<\|channel\|>\w{1,20} to=.*",
    r"\[TOOL_CALLS?\].*?(?:\[/TOOL_CALLS?\]|\Z)",
    r"\[Tool Call: .*",
    r"```tool_c(?:ode|all).*?(?:```|\Z)",
    rf"</{_CALL_TAG}>",
)
_CALL_OR_CODE = re.compile(rf"{_CODE}|(?P<call>{'|'.join(_CALLS)})", re.S)
_JSON_CALL = re.compile(
    r'(?:```(?:json)?\s*+)?\[?\s*+\{\s*+(?:"type":\s*"(?:function|tool_use)"|"tool_calls":'
    r'|"(?:name|tool|tool_name|function)":\s*"[\w.-]+",\s*"(?:arguments|parameters|args|input)":)'
    r"|(?:assistant )?to=functions\.\w|functions\.\w+:\d|call:\w+\{|[\w.]{2,40}\(\{\s*+\W?\w+\W?:"
)


def without_reasoning(text: str) -> str:
    if "<" in text:
        # Some servers swallow the opening tag, and leave only the closing one.
        text = _REASONING_END.split(_REASONING.sub("", text))[-1]
    return text.strip()


def silent_token(text: str) -> str:
    """The token that is the whole message, or stands alone on its first or last line."""
    for line in (text.partition("\n")[0], text.rpartition("\n")[2]):
        if _SILENT_LINE.fullmatch(line):
            return line.strip()
    return ""


def without_silent_tokens(text: str) -> str:
    """A token at either end goes; one that a sentence mentions stays."""
    text = text.strip()
    if not _TOKEN_HINT.search(text[:_TOKEN_REACH] + text[-_TOKEN_REACH:]):
        return text
    lines = text.split("\n")
    for edge in (-1, 0):
        if lines and _SILENT_LINE.fullmatch(lines[edge]):
            del lines[edge]
    text = "\n".join(lines).strip()
    if leading := _LEADING_TOKEN.match(text):
        text = text[leading.end() :]
    trailing = _TRAILING_TOKEN.search(text, max(0, len(text) - _TOKEN_REACH))
    return text[: trailing.start()] if trailing else text


def leaked_call(text: str) -> str:
    """A tool call that the model wrote as text, so that it never ran. Code samples are not."""
    if _JSON_CALL.match(text):
        return text
    if "<" not in text and "[T" not in text and "```tool" not in text:
        return ""
    return next((found["call"] for found in _CALL_OR_CODE.finditer(text) if found["call"]), "")


def strip_markers(text: str) -> str:
    """The text as a person should see it."""
    text = without_reasoning(text)
    if _JSON_CALL.match(text):
        return ""
    if leaked_call(text):
        text = _CALL_OR_CODE.sub(lambda found: "" if found["call"] else found[0], text)
    return without_silent_tokens(text)


def only_promises(text: str) -> bool:
    """The reply announces work and shows none."""
    from truecron.verdict.prose.outcome import is_bare_promise

    return is_bare_promise(strip_markers(text))
