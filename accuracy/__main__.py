"""`python -m accuracy [FILE]` scores both rule sets on labelled cases."""

import sys
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path

from accuracy.scoring import CASES, PRACTICE, Labelled, load, score, set_aside
from truecron.verdict.chain import RuleSet, judge

RULE_SETS: tuple[RuleSet, ...] = ("default", "classic")
STATUSES = ("ok", "quiet", "degraded", "failed")
COLUMNS = {"failed": "failed", "degraded": "degraded", "good": "ok or quiet"}


def main() -> None:
    path = Path(sys.argv[1]) if sys.argv[1:] else CASES
    cases = load(path)
    print(f"{len(cases)} cases recorded ok in {path.name}")
    if path.resolve() in (CASES, PRACTICE):
        print("They are model-written and model-labelled, and harder than real traffic.")
    for rules in RULE_SETS:
        print_confusion(cases, rules)
    print("\nFlagged (failed or degraded), of the cases with each label")
    print_row("", [f"{rules} rules" if first else "" for rules in RULE_SETS for first in (1, 0, 0)])
    print_row("", [*COLUMNS.values()] * len(RULE_SETS))
    print_flagged(cases, lambda case: "all")
    if path == CASES:
        print_flagged(cases, lambda case: "held out" if case.held_out else "practice")
    print_flagged(cases, lambda case: f"language {case.lang}")
    print_flagged(cases, lambda case: f"kind {case.kind}")
    if path == CASES:
        print("\nThe same, for the jobs of the training corpus that are set aside")
        unseen = set_aside()
        print_flagged(unseen, lambda case: "set aside")
        print_flagged(unseen, lambda case: f"language {case.lang}")


def print_confusion(cases: list[Labelled], rules: RuleSet) -> None:
    counts = Counter((case.label, judge(case.evidence, rules).status.value) for case in cases)
    verdicts = [*STATUSES, *sorted({verdict for _, verdict in counts} - set(STATUSES))]
    print(f"\nVerdicts of the {rules} rules")
    print_row("", verdicts)
    for label in STATUSES:
        print_row(f"labelled {label}", [str(counts[label, verdict]) for verdict in verdicts])


def print_flagged(cases: list[Labelled], group_of: Callable[[Labelled], str]) -> None:
    groups = defaultdict(list)
    for case in cases:
        groups[group_of(case)].append(case)
    print()
    for name, group in sorted(groups.items()):
        scores = [score(group, rules) for rules in RULE_SETS]
        print_row(name, [result.cell(column) for result in scores for column in COLUMNS])


def print_row(name: str, cells: list[str]) -> None:
    print(f"{name:18}{''.join(f'{cell:>14}' for cell in cells)}".rstrip())


if __name__ == "__main__":
    main()
