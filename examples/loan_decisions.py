"""Decide on simulated loans from a table, when a default costs five times a lost customer."""

import numpy as np

from probmodels import MixedNaiveBayes, tune

COSTS = {("defaults", "repays"): 5}


def simulated(rows: int, seed: int) -> tuple[dict[str, list[object]], list[str]]:
    """Income is skewed and sometimes missing, and tax says much the same again."""
    rng = np.random.default_rng(seed)
    defaults = rng.random(rows) < 0.2
    income = rng.lognormal(10.8 - 0.7 * defaults, 0.6)
    table = {
        "income": np.where(rng.random(rows) < 0.1, np.nan, income.round()),
        "tax": (income * rng.uniform(0.18, 0.22, rows)).round(),
        "late payments": rng.poisson(0.4 + 1.2 * defaults),
        "home": np.where(rng.random(rows) < 0.6 - 0.3 * defaults, "owned", "rented"),
    }
    labels = ["defaults" if default else "repays" for default in defaults]
    return {name: column.tolist() for name, column in table.items()}, labels


table, labels = simulated(5000, seed=0)
new_table, new_labels = simulated(5000, seed=1)

print(tuning := tune(table, labels, costs=COSTS))
models = {"untuned": MixedNaiveBayes.train(table, labels), "tuned, with costs": tuning.model}
for name, model in models.items():
    result = model.evaluate(new_table, new_labels)
    print(f"{name}: cost {result.total_cost(COSTS):.0f}, ROC area {result.roc_auc['defaults']:.3f}")

# Leave the doubtful cases to a person.
least = tuning.evaluation.threshold(precision=0.95)
answers = zip(tuning.model.predict(new_table, min_probability=least), new_labels, strict=True)
right = [answer == truth for answer, truth in answers if answer is not None]
print(f"answered {len(right) / len(new_labels):.0%}, of which {np.mean(right):.1%} rightly")

print(tuning.model.explain({"income": None, "tax": 4000, "late payments": 2, "home": "boat"}))
