"""How fast the chain judges, and whether its time stays linear on long and hostile replies."""

import json
import subprocess
import sys
import time
from collections.abc import Iterable
from itertools import cycle, islice
from statistics import median

from bench.figures import Figure
from training.examples import corpus
from truecron.runs import Evidence
from truecron.verdict.chain import judge

KB = 1_000
MB = 1_000_000
ROUNDS = 3
RATE_ROUNDS = 7
LINES = 50_000

# Each is repeated to fill a reply, and aims at a different loop or pattern.
HOSTILE = (
    "error ", "no error, ", "failed. ", "❌", "失败", "- I could not send it\n", "a", "a.", "1. ",
    " ", "\n", "`", "```", "<", "<think>", "<tool_call ", "\n<think></think", "[SILENT] ",
    '"[CRON_FAILURE]" ', "no [CRON_FAILURE]\n", "ok. fixed. error. ",
)  # fmt: skip


def measure() -> list[Figure]:
    started = time.process_time()
    judge(Evidence(reply="Done."))
    loading = time.process_time() - started
    # Long replies cut to size: a short one repeated would be read only once.
    replies = [example.reply for example in corpus() if len(example.reply.encode()) >= KB]
    messages = [Evidence(reply=_filled(reply, KB)) for reply in replies]
    commands = [Evidence(kind="command", exit_code=0, reply=item.reply) for item in messages]
    rates = _rates_of_the_command(messages)
    spread = f"the median round, from {min(rates):,.0f} to {max(rates):,.0f}"
    singly = median(len(messages) / _seconds(messages, 1) for _ in range(RATE_ROUNDS))
    growth, slowest = _growth(["\n".join(replies).replace("[CRON_FAILURE]", ""), *HOSTILE])
    return [
        Figure("1 KB replies through `judge`", median(rates), "/s", 5000, spread, at_least=True),
        Figure("1 KB replies judged one at a time", singly, "/s", 5000, at_least=True),
        Figure("a command's run judged", _seconds(commands) / len(commands) * 1e6, "µs"),
        Figure("network loaded", loading * 1000, "ms", note="once, for the first agent reply"),
        Figure(
            "time for 1 MB over time for 100 KB", growth, "x", 20, "the worst text; linear is 10"
        ),
        Figure("1 MB reply judged", slowest, "s", note="the slowest text"),
    ]


def _rates_of_the_command(messages: list[Evidence]) -> list[float]:
    """By the clock on the wall, with its start, its reading and its printing."""
    lines = (json.dumps({"reply": item.reply}, ensure_ascii=False) for item in messages)
    given = "\n".join(islice(cycle(lines), LINES)).encode()
    command = [sys.executable, "-m", "truecron", "judge"]
    rates = []
    for _ in range(RATE_ROUNDS):
        started = time.perf_counter()
        printed = subprocess.run(command, input=given, stdout=subprocess.PIPE, check=True).stdout
        rates.append(printed.count(b"\n") / (time.perf_counter() - started))
    return rates


def _growth(units: Iterable[str]) -> tuple[float, float]:
    pairs = [
        [_seconds([Evidence(reply=f"x {_filled(unit, size)} x")]) for size in (MB // 10, MB)]
        for unit in units
    ]
    # Below a millisecond the ratio is noise.
    return max(big / max(small, 0.001) for small, big in pairs), max(big for _, big in pairs)


def _filled(unit: str, size: int) -> str:
    encoded = unit.encode()
    return (encoded * (size // len(encoded) + 1))[:size].decode(errors="ignore")


def _seconds(batch: list[Evidence], tries: int = ROUNDS) -> float:
    """The CPU time of the quickest round."""
    rounds = []
    for _ in range(tries):
        started = time.process_time()
        for evidence in batch:
            judge(evidence)
        rounds.append(time.process_time() - started)
    return min(rounds)
