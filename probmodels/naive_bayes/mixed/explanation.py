"""Why a row got its label."""

from collections import defaultdict
from collections.abc import Hashable, Iterable

import numpy as np

from probmodels.arrays import Floats
from probmodels.labels import Label, place_of
from probmodels.naive_bayes.decisions import Decider
from probmodels.naive_bayes.explanation import Contribution, Explanation
from probmodels.naive_bayes.mixed.columns import Fitted
from probmodels.naive_bayes.model import NaiveBayes
from probmodels.tables import Run, listed


def explain_row(
    decider: Decider[Label],
    scores: Floats,
    bias: Floats,
    terms: Iterable[tuple[Hashable, Run, Fitted, float]],
    against: Label | None,
) -> Explanation[Label]:
    """``terms`` has each column's name, its one value, its scorer and its weight."""
    probabilities, temperature = decider.probabilities(scores)[0], decider.temperature
    best, *others = np.argsort(-scores[0], kind="stable").tolist()
    rival = (others or [best])[0] if against is None else place_of(against, decider.labels)
    contributions, skipped = [], []
    baseline = float(bias[best] - bias[rival]) / temperature
    for name, values, fitted, weight in terms:
        [value], own, scale = listed(values), fitted.scores(values)[0], weight / temperature
        share = float(own[best] - own[rival]) * scale
        if not own.any():
            skipped.append(str(name))
        elif isinstance(fitted.model, NaiveBayes) and np.isfinite(own).all():
            for word, occurrences, part in _words(fitted.model, str(value), best, rival):
                contributions.append(Contribution(f"{name}: {word}", occurrences, part * scale))
                share -= part * scale
            baseline += share  # What the absent words say, if the event model heeds them.
        else:
            shown = f"{value:.7g}" if isinstance(value, float) else value
            contributions.append(Contribution(f"{name} = {shown}", 1, share))
    return Explanation(
        label=decider.labels[best],
        rival=decider.labels[rival],
        probability=float(probabilities[best]),
        margin=float(scores[0, best] - scores[0, rival]) / temperature,
        baseline=baseline,
        contributions=tuple(sorted(contributions, key=lambda part: -abs(part.share))),
        skipped=tuple(skipped),
    )


def _words(model: NaiveBayes[int], text: str, best: int, rival: int) -> list[Contribution]:
    """The text alone may favour a third label, so both are measured from its favourite."""
    shares, occurrences = defaultdict[str, float](float), {}
    for label, sign in (rival, 1), (best, -1):
        for word, count, share in model.explain(text, against=label).contributions:
            shares[word] += sign * share
            occurrences[word] = count
    return [Contribution(word, occurrences[word], share) for word, share in shares.items()]
