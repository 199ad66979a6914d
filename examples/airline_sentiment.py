"""Train a sentiment classifier on airline tweets, and test it.

    python examples/airline_sentiment.py [FOLDER]

FOLDER holds train_data.txt, train_labels.txt, test_data.txt and test_labels.txt, with one text or
label a line. The default is the small synthetic sample in data/airline.
"""

import sys
from pathlib import Path

from probmodels import NaiveBayes
from probmodels.errors import ProbModelsError
from probmodels.files import read_parallel

SAMPLE = Path(__file__).resolve().parent.parent / "data" / "airline"


def main(folder: Path) -> None:
    train = read_parallel(folder / "train_data.txt", folder / "train_labels.txt")
    test = read_parallel(folder / "test_data.txt", folder / "test_labels.txt")

    model = NaiveBayes.train(*train.streams())
    if folder == SAMPLE:
        print("On a small synthetic sample, which shows the calls and not the real accuracy:")
    print(model.evaluate(*test.streams()))

    tweet = "Thanks to the crew for a great flight, even with the delay"
    print(f"\n{tweet}\n{model.explain(tweet)}")


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]) if len(sys.argv) > 1 else SAMPLE)
    except (OSError, ProbModelsError) as error:
        sys.exit(str(error))
