"""Reasons and quotes are one short line, whatever they were made from."""

import re

LONGEST_QUOTE = 300
_ENOUGH_OF_A_QUOTE = 130

_COLOUR = re.compile(r"\x1b\[[0-9;]{0,20}m")


def uncoloured(text: str) -> str:
    return _COLOUR.sub("", text) if "\x1b" in text else text


def one_line(text: str, limit: int = LONGEST_QUOTE) -> str:
    line = " ".join(text.lstrip()[: limit * 4].split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def as_reason(text: str) -> str:
    """Without backticks, which a cut could leave open and which notices use themselves."""
    return one_line(uncoloured(text).replace("`", ""))


def as_quote(text: str) -> str:
    """The start of the first line, unchanged, so that a search of the evidence finds it."""
    return next(iter(text.lstrip()[:LONGEST_QUOTE].splitlines()), "").rstrip()


def holds_quote(reason: str, quote: str) -> bool:
    """Both may have been cut short, at different places."""
    return as_reason(quote).strip("…")[:_ENOUGH_OF_A_QUOTE] in as_reason(reason)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
