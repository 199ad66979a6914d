"""Train a part-of-speech tagger, evaluate it, and look at its doubts about one sentence.

    python examples/tagging.py [TRAIN.conllu TEST.conllu] [--tags xpos]

Without files it uses the small model-labelled sample in data/tagging.
"""

import argparse
import math
import sys
from pathlib import Path

from probmodels import Tagger
from probmodels.display import printable, text_table
from probmodels.errors import ProbModelsError
from probmodels.files import read_conllu

SAMPLE = Path(__file__).resolve().parents[1] / "data" / "tagging"


def show_doubts(tagger: Tagger, sentence: list[tuple[str, str]]) -> None:
    words = [word for word, _ in sentence]
    rows = [
        (word, truth, tag, confidence)
        for (word, truth), (tag, confidence) in zip(
            sentence, tagger.tag_with_confidence(words), strict=True
        )
    ]
    print(text_table(("word", "true tag", "tagged as", "confidence"), rows))
    print("\nThe likeliest taggings:")
    for tags, log_probability in tagger.best_taggings(words, 3):
        print(f"{math.exp(log_probability):6.1%}  {printable(' '.join(tags))}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Train and evaluate a tagger on CoNLL-U files.")
    parser.add_argument("files", nargs="*", type=Path, help="a training file and a test file")
    parser.add_argument("--tags", choices=("upos", "xpos"), default="upos")
    options = parser.parse_args()
    if len(options.files) not in (0, 2):
        parser.error("give a training file and a test file, or neither")
    train, test = options.files or (SAMPLE / "train.conllu", SAMPLE / "test.conllu")

    try:
        tagger = Tagger.train(read_conllu(train, tags=options.tags))
        sentences = list(read_conllu(test, tags=options.tags))
        print(tagger, tagger.evaluate(sentences), sep="\n\n", end="\n\n")
    except (OSError, ProbModelsError) as error:
        sys.exit(printable(error))
    show_doubts(tagger, sentences[0])


if __name__ == "__main__":
    main()
