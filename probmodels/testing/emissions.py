"""The contract of an emission: its scores and, where it offers them, sampling and training."""

from copy import deepcopy
from typing import Any

import numpy as np

from probmodels import parts
from probmodels.arrays import Floats, Ints, exp, log_sum_exp, normalize
from probmodels.errors import InputError
from probmodels.protocols import Emission, Obs, Observations, Sampleable
from probmodels.tables import Run, as_sequence, without_missing
from probmodels.testing.subject import Subject, alike, shown

_LEAST_STEPS = 4
_STEPS_SCORED_ALONE = 25
_DRAWS = 6000
_UNBELIEVABLE = 6.0  # Standard errors. Chance strays so far twice in a billion comparisons.
_RIVALS = 12


def check_emission(
    emission: Emission[Obs], observations: Observations[Obs], *, best_fit: bool = True
) -> None:
    """Check an emission on some typical observations; a few dozen are enough.

    ``sample`` is tested against the scores, and training against the weighted log-likelihood.
    ``best_fit=False`` is for a ``reestimated`` that does not maximise that, as with a prior.
    """
    subject: Subject[Any] = Subject("emission", emission)
    if isinstance(emission, type):
        raise subject.fault("is a class: pass an instance")
    if not hasattr(emission, "log_likelihoods"):
        raise subject.fault("has no log_likelihoods method")
    run, _ = without_missing(as_sequence(observations))
    if len(run) < _LEAST_STEPS:
        raise InputError(f"checking an emission takes at least {_LEAST_STEPS} observations")
    scores = _checked_scores(subject, run)
    if isinstance(emission, Sampleable):
        _check_sampling(subject, scores.shape[1])
    if hasattr(emission, "statistics") or hasattr(emission, "reestimated"):
        parts.require_trainable(emission)
        _check_training(subject, run, scores, best_fit)


def _scores(subject: Subject[Any], run: Run, states: int, occasion: str) -> Floats:
    with subject.trying(occasion):
        return parts.scores(subject.plugin, run, states)


def _checked_scores(subject: Subject[Any], run: Run) -> Floats:
    occasion, own = "given the observations", deepcopy(run)
    with subject.trying(occasion):
        shape = np.shape(subject.plugin.log_likelihoods(own))
    if not alike(own, run):
        raise subject.fault("changed the observations that it was given. Work on a copy")
    if len(shape) != 2 or shape[0] != len(run):
        hint = ". Transpose it" if shape[1:] == (len(run),) else ""
        raise subject.fault(
            f"returned shape {shape} for {len(run)} steps, not (time, states){hint}"
        )
    states = getattr(subject.plugin, "state_count", shape[1])
    scores = _scores(subject, run, states, occasion)
    if not np.isfinite(peaks := scores.max(axis=1)).all():
        raise subject.fault(f"finds {shown(run[int(peaks.argmin())])} impossible in every state")
    if not alike(_scores(subject, run, states, occasion), scores):
        raise subject.fault("scored the same observations differently the second time")
    for step in range(min(len(run), _STEPS_SCORED_ALONE)):
        alone = _scores(subject, run[step : step + 1], states, "given a single step")[0]
        if not alike(alone, scores[step]):
            raise subject.fault(
                f"scores {shown(run[step])} as {shown(alone)} alone, but as {shown(scores[step])} "
                "among other steps. Sequences are joined and cut, so a row must depend on its "
                "own step only"
            )
    if other := _in_other_container(run):
        name, moved = other
        if not alike(_scores(subject, moved, states, f"given the observations as {name}"), scores):
            raise subject.fault(f"scores the same observations differently as {name}")
    if not alike(_scores(subject.reloaded(), run, states, occasion), scores):
        raise subject.lost_in_saving()
    return scores


def _in_other_container(run: Run) -> tuple[str, Run] | None:
    """Callers pass lists or arrays, and a batch of mixed sequences is joined into a list."""
    if isinstance(run, np.ndarray):
        return "a list", run.tolist()
    if isinstance(run, str):
        return "a list", list(run)
    return ("an array", np.array(run)) if set(map(type, run)) in ({int}, {float}) else None


def _check_sampling(subject: Subject[Any], states: int) -> None:
    path = np.random.default_rng(0).integers(states, size=_DRAWS)
    drawn = _drawn(subject, path)
    if not np.array_equal(drawn, _drawn(subject, path)):
        raise subject.fault("drew different samples from one seed. Use only the rng that is passed")
    scores = _scores(subject, drawn, states, "given its own samples")
    if not np.isfinite(own := scores[np.arange(_DRAWS), path]).all():
        step = int(own.argmin())
        raise subject.fault(
            f"drew {shown(drawn[step])} in state {path[step]}, where it scores as impossible"
        )
    # If samples follow the scores, Bayes' rule is right about which state drew each of them: its
    # errors average zero, among the samples that it is sure of and among those that it is not.
    beliefs = exp(scores - log_sum_exp(scores)[:, None])
    for state, belief in enumerate(beliefs.T):
        for group in belief < 0.1, belief < 0.5, belief >= 0.5, belief >= 0.9:
            found, expected = np.count_nonzero(path[group] == state), belief[group].sum()
            spread = np.sqrt(belief[group] @ (1 - belief[group]) + 1)
            if abs(found - expected) > _UNBELIEVABLE * spread:
                raise subject.fault(
                    f"draws samples that disagree with its scores: of {group.sum()} samples, state "
                    f"{state} drew {found}, where the scores imply about {expected:.0f}. Are the "
                    "scores logarithms, with their normalising terms, and does sample use the "
                    "same parameters?"
                )


def _drawn(subject: Subject[Any], path: Ints) -> Any:
    with subject.trying("in sample"):
        drawn = np.asarray(subject.plugin.sample(path.copy(), np.random.default_rng(1)))
    if drawn.shape[:1] != path.shape:
        raise subject.fault(f"sampled shape {drawn.shape} for {len(path)} steps")
    return drawn


def _check_training(subject: Subject[Any], run: Run, scores: Floats, best_fit: bool) -> None:
    rng, states = np.random.default_rng(0), scores.shape[1]
    # Uneven weights tell the states apart. None falls on a step that its state cannot produce.
    weights = normalize(rng.uniform(0.05, 1, scores.shape) ** 2 * np.isfinite(scores))

    def summary(weights: Floats, steps: slice = slice(None)) -> Any:
        with subject.trying("in statistics"):
            return parts.statistics(subject.plugin, run[steps], weights[steps].copy())

    def refitted(found: Any, occasion: str = "after reestimated") -> Floats:
        with subject.trying(occasion):
            return parts.scores(parts.reestimated(subject.plugin, found), run, states)

    fitted = refitted(summary(weights))
    if not alike(_scores(subject, run, states, "after reestimated"), scores):
        raise subject.fault("changed itself in training. reestimated must return a new emission")

    cut = len(run) // 3
    early, late = summary(weights, slice(cut)), summary(weights, slice(cut, None))
    for first, second in (early, late), (late, early):  # The second sum shows if + changed a part.
        with subject.trying("in adding statistics"):
            total = first + second
        if not alike(refitted(total), fitted):
            raise subject.fault(
                "has statistics that do not add up: two parts of the data, added with +, give "
                "another fit than the whole. Keep sums, not means, and let + return a new value"
            )

    unvisited = weights * (np.arange(states) > 0)
    if states > 1:
        refitted(summary(unvisited), "after training in which state 0 had no weight")
    if best_fit:
        rivals = [scores]
        if not parts.is_iterative(subject.plugin, run):
            rivals += [refitted(summary(each)) for each in _other_weights(weights, rng)]
        _check_best(subject, weights, fitted, rivals)


def _other_weights(weights: Floats, rng: np.random.Generator) -> list[Floats]:
    """Nearby weights, in opposite pairs: unless a fit is at the peak, one of a pair goes uphill."""
    nudges = rng.uniform(-0.3, 0.3, (_RIVALS // 2, *weights.shape))
    return [weights * (1 + sign * nudge) for nudge in nudges for sign in (1, -1)]


def _check_best(
    subject: Subject[Any], weights: Floats, fitted: Floats, rivals: list[Floats]
) -> None:
    def quality(scores: Floats) -> float:
        return float(weights[weights > 0] @ scores[weights > 0])

    ours, best = quality(fitted), max(map(quality, rivals))
    if ours < best and not alike(ours, best):
        raise subject.fault(
            f"does not re-estimate to the best fit: the weighted log-likelihood is {ours:.8g}, "
            f"where other parameters reach {best:.8g}, so Baum-Welch could go downhill. If that is "
            "meant, as with a prior, pass best_fit=False"
        )
    if len(rivals) > 1 and all(alike(rival, fitted) for rival in rivals[1:]):
        raise subject.fault("re-estimates to the same fit whatever the weights are")
