"""A message as sentences, each a slice of its text."""

import re

# Begins a sentence that did not begin its line.
SAME_LINE = "\v"

_END_READ = 3_000  # In characters.
_FULL_STOP = re.compile(
    r"\.(?<!\n\d\.)(?<!\n\d\d\.)(?<!\*\d\.)(?<!# \d\.)(?<!\.\w\.)(?<! [A-Z]\.) "
)
_RULING = " \v\t\r-|:=*_#─━—>"


def split_sentences(text: str) -> list[str]:
    text = _both_ends(text.replace("\r\n", "\n"))
    text = _FULL_STOP.sub(f".\n{SAME_LINE}", f"\n{text}")
    for stop in ("! ", "? ", "。", "！", "？"):
        if stop[0] in text:  # One character is found far faster than two.
            text = text.replace(stop, f"{stop}\n{SAME_LINE}")
    # A sentence said again adds nothing, and must not add weight.
    return [line for line in dict.fromkeys(text.split("\n")) if line.lstrip(_RULING)]


def _both_ends(text: str) -> str:
    """Nobody tells how their task went in the middle of a book."""
    if len(text) <= 2 * _END_READ:
        return text
    return f"{text[:_END_READ]}\n{text[-_END_READ:]}"
