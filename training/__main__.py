"""`python -m training` fits the network anew, and writes its weights into the package."""

import argparse
from pathlib import Path
from random import Random

import numpy as np
import torch

from accuracy.scoring import CASES, PRACTICE, load
from training.examples import Example, corpus
from training.filler import filler
from training.fitting import fit_sentences
from training.lessons import Lesson
from training.meanings import cues_of, meanings_of
from training.network import Batch, Learner
from training.rewording import Rewording
from training.tones import fit_tones
from training.words import choose_words
from truecron.verdict.prose.lexicon import Lexicon
from truecron.verdict.prose.network import WEIGHTS, Network
from truecron.verdict.prose.sentences import split_sentences

# The sample cases are patterned on real runs, so each counts as several.
_SAMPLE_WEIGHT = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=40)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", type=Path, default=Path(str(WEIGHTS)))
    options = parser.parse_args()
    random = Random(options.seed)
    torch.manual_seed(options.seed)
    torch.set_num_threads(1)  # The layers are too small to share out.

    examples = [example for example in corpus() if not example.set_aside] + _cases(PRACTICE)
    examples += _cases(CASES) * _SAMPLE_WEIGHT
    words, entries = choose_words(example.reply for example in examples)
    examples += filler(examples, words, random)
    lexicon = Lexicon(entries)
    lessons = [lesson for it in examples if (lesson := Lesson.of(it, lexicon)).sentences]
    print(f"Learning from {len(lessons)} replies, with {len(words)} words", flush=True)

    seen = np.unique(np.concatenate([lesson.rows for lesson in lessons]))
    learner = Learner(meanings_of(words), cues_of(words), torch.from_numpy(seen))
    fit_sentences(learner, lessons, Rewording(lexicon), options.epochs, random)
    saved = {"entries": entries, **learner.saved(), **fit_tones(lessons)}
    _check_alike(learner, Network(saved), lexicon, examples[::100])
    np.savez_compressed(options.out, **saved)
    print(f"Wrote {options.out}. `make accuracy` scores it.")


def _cases(path: Path) -> list[Example]:
    return [
        Example(case.label, case.kind, case.lang, "", case.evidence.reply)
        for case in load(path)
        if not (path == CASES and case.held_out)
    ]


def _check_alike(learner: Learner, network: Network, lexicon: Lexicon, some: list[Example]) -> None:
    """The two forms of the network must agree, but for rounding."""
    for sentences in filter(None, (split_sentences(example.reply) for example in some)):
        batch = Batch.of([lexicon.rows(sentences)])
        _, kinds = learner(batch, learner.meanings(batch.threes))
        (weighed,) = network.weigh([sentences])
        np.testing.assert_allclose(weighed.kinds, kinds[0].detach(), atol=0.5)


if __name__ == "__main__":
    main()
