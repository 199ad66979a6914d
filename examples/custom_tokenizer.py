"""A tokenizer is any function from a document to strings. This one marks negated words."""

from collections.abc import Iterator

from probmodels import NaiveBayes
from probmodels.tokenizers import Words


def with_negation(text: str) -> Iterator[str]:
    """Turn "not good" into "not_good", so that it is no evidence for "good"."""
    negated = False
    for word in Words()(text):
        if word in ("not", "never") or word.endswith("n't"):
            negated = True
        else:
            yield f"not_{word}" if negated else word
            negated = False


texts = ["Good crew", "Good seats, not late", "Not good at all", "Late again"]
labels = ["positive", "positive", "negative", "negative"]
model = NaiveBayes.train(texts, labels, tokenizer=with_negation)

for message in "The food was good", "The food wasn't good", "They are never late":
    print(f"{model.predict_one(message):9} {message}")
