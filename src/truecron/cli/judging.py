"""`truecron judge`: JSON Lines of evidence in, a verdict a line out."""

import codecs
import io
import json
import sys
from collections.abc import Iterator
from itertools import count
from typing import Any

import click

from truecron.errors import TruecronError
from truecron.runs import Evidence, Verdict
from truecron.verdict import chain
from truecron.verdict.parsing import evidence_from

LONGEST_LINE = 32_000_000

_CHUNK = 1 << 18
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
_ENCODER = json.JSONEncoder(ensure_ascii=False)


@click.command()
@click.argument("file", type=click.File("rb"), default="-")
@click.option(
    "--rules",
    type=click.Choice(["default", "classic"]),
    default="default",
    help="`classic` is the common keyword chain, for comparison.",
)
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
@click.option("--home", hidden=True, expose_value=False)
def judge(file: io.BufferedReader, rules: chain.RuleSet) -> None:
    """Judge evidence from any agent or scheduler.

    Reads one JSON object a line from FILE or standard input, and prints one verdict a line.
    A line that cannot be read is named on standard error, the rest are judged, and the exit
    code is 1.
    """
    refused = False
    numbers = count(1)
    for lines in _lines_at_hand(file):
        batch = []
        for line, number in zip(lines, numbers, strict=False):
            try:
                if line.strip():
                    batch.append(evidence_from(_document(line)))
            except TruecronError as error:
                click.echo(f"Error: line {number}: {error}", err=True)
                refused = True
        _print(batch, chain.judge_all(batch, rules))
    sys.exit(refused)


def _print(batch: list[Evidence], verdicts: list[Verdict]) -> None:
    lines = [
        _ENCODER.encode({"id": evidence.id, **verdict.to_json()}) + "\n"
        for evidence, verdict in zip(batch, verdicts, strict=True)
    ]
    # A lone surrogate becomes its JSON escape. Flushed, for a program that waits on a pipe.
    sys.stdout.buffer.write("".join(lines).encode(errors="backslashreplace"))
    sys.stdout.buffer.flush()


def _lines_at_hand(file: io.BufferedReader) -> Iterator[list[str]]:
    """The whole lines of each read, without waiting for more. Of a long one, part is held."""
    utf8 = codecs.getincrementaldecoder("utf-8-sig")("replace")
    decoder = io.IncrementalNewlineDecoder(utf8, translate=True)
    begun = ""
    while chunk := file.read1(_CHUNK):
        rest, *lines = decoder.decode(chunk).split("\n")
        if len(begun) <= LONGEST_LINE:
            begun += rest
        if lines:
            yield [begun, *lines[:-1]]
            begun = lines[-1]
    yield [begun + decoder.decode(b"", final=True)]


def _document(line: str) -> dict[str, Any]:
    if len(line) > LONGEST_LINE:
        raise TruecronError(f"it is longer than {LONGEST_LINE:,} characters")
    if "\0" in line[:4]:
        raise TruecronError("it looks like UTF-16; save the file as UTF-8")
    try:
        # Joined files leave a byte-order mark in the middle.
        document = _DECODER.decode(line.lstrip("\ufeff"))
    except json.JSONDecodeError as error:
        cause = f"{error.msg} at column {error.pos + 1}"
        raise TruecronError(f"not JSON ({cause}); write one whole object a line") from error
    except (RecursionError, ValueError) as error:
        raise TruecronError("it is nested too deeply or holds too long a number") from error
    if not isinstance(document, dict):
        raise TruecronError("not a JSON object; write one a line (`jq -c '.[]'` splits a list)")
    return document
