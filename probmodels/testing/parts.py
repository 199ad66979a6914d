"""The contracts of an HMM's parts: their scores and, where offered, sampling and training."""

from contextlib import suppress
from copy import deepcopy
from typing import TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from probmodels import parts
from probmodels.arrays import Floats, Ints, exp, log_sum_exp, normalize
from probmodels.errors import InputError, MissingMemberError
from probmodels.hmm.sequences import Frame, Steps
from probmodels.parts import NO_ROWS, Part
from probmodels.protocols import Additive, Emission, Obs, Observations, Sampleable, Transitions
from probmodels.tables import Run, as_sequence, as_table, without_gaps, without_missing
from probmodels.testing.subject import Subject, alike, shown

_Subject: TypeAlias = Subject[Part]
#: The axes of one step's scores: (states,) or (states, states).
_Axes: TypeAlias = tuple[int, ...]

_LEAST_STEPS = 4
_STEPS_SCORED_ALONE = 25
_DRAWS = 6000
_UNBELIEVABLE = 6.0  # Standard errors. Chance strays so far twice in a billion comparisons.
_RIVALS = 12


def check_emission(
    emission: Emission[Obs], observations: Observations[Obs] | Frame, *, best_fit: bool = True
) -> None:
    """Check an emission on some typical observations; a few dozen are enough.

    ``sample`` is tested against the scores, and training against the weighted log-likelihood.
    ``best_fit=False`` is for a ``reestimated`` that does not maximise that, as with a prior.
    """
    subject = _subject("emission", emission)
    run = _enough(without_missing(as_sequence(observations))[0])
    scores = _checked_scores(subject, run, axes=1)
    if other := _in_other_container(run):
        name, moved = other
        occasion = f"given the observations as {name}"
        if not alike(_scores(subject, moved, scores.shape[1:], occasion), scores):
            raise subject.fault(f"scores the same observations differently as {name}")
    if isinstance(emission, Sampleable) and not parts.is_conditional(emission):
        with suppress(MissingMemberError):  # A part within it cannot.
            _check_sampling(subject, scores.shape[1])
    _check_options(subject, run, scores, best_fit)


def check_transitions(
    transitions: Transitions, rows: Steps[object] | None = None, *, best_fit: bool = True
) -> None:
    """Check transitions, on some typical rows if they read any columns.

    Each state's probabilities must sum to 1. The rest is as for ``check_emission``.
    """
    subject, columns = _subject("transitions", transitions), parts.reads(transitions)
    if bool(columns) != (rows is not None):
        raise InputError(
            f"these transitions read {list(columns)}, so pass rows that have those columns"
            if columns
            else "these transitions have no `reads`, and would never be given the rows"
        )
    run = _enough(without_gaps(as_table(as_sequence(rows)), columns)) if columns else NO_ROWS
    scores = _checked_scores(subject, run, axes=2)
    totals = exp(log_sum_exp(scores))
    if not alike(worst := totals.flat[np.abs(totals - 1).argmax()], 1.0):
        raise subject.fault(
            f"gives a state's moves a total probability of {worst:.8g}. The scores are logarithms, "
            "with sources before targets"
        )
    _check_options(subject, run, scores, best_fit)


def _subject(kind: str, part: Part) -> _Subject:
    subject = Subject(kind, part)
    if isinstance(part, type):
        raise subject.fault("is a class: pass an instance")
    if not hasattr(part, "log_likelihoods"):
        raise subject.fault("has no log_likelihoods method")
    return subject


def _enough(run: Run) -> Run:
    if len(run) < _LEAST_STEPS:
        raise InputError(f"checking a part takes at least {_LEAST_STEPS} observations")
    return run


def _scores(subject: _Subject, run: Run, states: _Axes, occasion: str) -> Floats:
    """(time, *states), where ``NO_ROWS`` stands for one step."""
    with subject.trying(occasion):
        return parts.scores(subject.plugin, run, *states).reshape(-1, *states)


def _checked_scores(subject: _Subject, run: Run, axes: int) -> Floats:
    occasion, own = "given the observations", deepcopy(run)
    with subject.trying(occasion):
        shape = np.shape(cast(Emission[object], subject.plugin).log_likelihoods(own))
    if not alike(own, run):
        raise subject.fault("changed the observations that it was given. Work on a copy")
    time = () if run is NO_ROWS else (len(run),)
    if len(shape) != len(time) + axes or shape[: len(time)] != time:
        hint = ". Transpose it" if time and shape[-1:] == time else ""
        wanted = ", ".join(["time"] * len(time) + ["states"] * axes)
        raise subject.fault(f"returned shape {shape} for {len(run)} steps, not ({wanted}){hint}")
    states = (parts.state_count(subject.plugin) or shape[-1],) * axes
    scores = _scores(subject, run, states, occasion)
    if time and not np.isfinite(peaks := scores.reshape(len(run), -1).max(axis=1)).all():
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
    if not alike(_scores(subject.reloaded(), run, states, occasion), scores):
        raise subject.lost_in_saving()
    return scores


def _check_options(subject: _Subject, run: Run, scores: Floats, best_fit: bool) -> None:
    if hasattr(subject.plugin, "statistics") or hasattr(subject.plugin, "reestimated"):
        parts.require_trainable(subject.plugin)
        _check_training(subject, run, scores, best_fit)
    with subject.trying("in to_vector"):
        has_vector = parts.has_vector(subject.plugin)
    if has_vector:
        _check_vector(subject, run, scores)


def _check_vector(subject: _Subject, run: Run, scores: Floats) -> None:
    with subject.trying("in to_vector and from_vector"):
        vector = parts.to_vector(subject.plugin)
        other = vector + np.random.default_rng(0).uniform(-0.5, 0.5, len(vector))
        (same,), (moved,) = (parts.from_vector([subject.plugin], v) for v in (vector, other))
        returned = parts.to_vector(moved)
    rebuilt = _scores(Subject(subject.kind, same), run, scores.shape[1:], "after from_vector")
    if not alike(rebuilt, scores):
        raise subject.fault("scores differently after from_vector(to_vector())")
    if not alike(returned, other):
        raise subject.fault(
            "does not give back the vector that it was made from. Each number must be free to "
            "take any value, whatever the others are"
        )


def _in_other_container(run: Run) -> tuple[str, Run] | None:
    """Callers pass lists or arrays, and a batch of mixed sequences is joined into a list."""
    if isinstance(run, np.ndarray):
        return "a list", run.tolist()
    if isinstance(run, str):
        return "a list", list(run)
    return ("an array", np.array(run)) if set(map(type, run)) in ({int}, {float}) else None


def _check_sampling(subject: _Subject, states: int) -> None:
    path = np.random.default_rng(0).integers(states, size=_DRAWS)
    drawn = _drawn(subject, path)
    if not np.array_equal(drawn, _drawn(subject, path)):
        raise subject.fault("drew different samples from one seed. Use only the rng that is passed")
    scores = _scores(subject, drawn, (states,), "given its own samples")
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


def _drawn(subject: _Subject, path: Ints) -> NDArray[np.generic]:
    with subject.trying("in sample"):
        drawn = np.asarray(
            cast(Sampleable, subject.plugin).sample(path.copy(), np.random.default_rng(1))
        )
    if drawn.shape[:1] != path.shape:
        raise subject.fault(f"sampled shape {drawn.shape} for {len(path)} steps")
    return drawn


def _check_training(subject: _Subject, run: Run, scores: Floats, best_fit: bool) -> None:
    rng, states = np.random.default_rng(0), scores.shape[1:]
    # Uneven weights tell the states apart. None falls on a step that its state cannot produce.
    weights = normalize(rng.uniform(0.05, 1, scores.shape) ** 2 * np.isfinite(scores))

    def summary(weights: Floats, steps: slice = slice(None)) -> Additive | None:
        rows, shares = (run, weights[0]) if run is NO_ROWS else (run[steps], weights[steps])
        with subject.trying("in statistics"):
            return parts.statistics(subject.plugin, rows, shares.copy())

    def refitted(found: Additive | None, occasion: str = "after reestimated") -> Floats:
        with subject.trying(occasion):
            better = parts.reestimated(subject.plugin, found)
        return _scores(Subject(subject.kind, better), run, states, occasion)

    fitted = refitted(summary(weights))
    if not alike(_scores(subject, run, states, "after reestimated"), scores):
        raise subject.fault("changed itself in training. reestimated must return a new one")

    if run is NO_ROWS:
        share = rng.random(weights.shape)
        early, late = summary(weights * share), summary(weights * (1 - share))
    else:
        cut = len(run) // 3
        early, late = summary(weights, slice(cut)), summary(weights, slice(cut, None))
    for first, second in (early, late), (late, early):  # The second sum shows if + changed a part.
        with subject.trying("in adding statistics"):
            total = parts.added(first, second)
        if not alike(refitted(total), fitted):
            raise subject.fault(
                "has statistics that do not add up: two parts of the data, added with +, give "
                "another fit than the whole. Keep sums, not means, and let + return a new value"
            )

    unvisited = weights.copy()
    unvisited[:, 0] = 0.0
    if states[0] > 1:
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


def _check_best(subject: _Subject, weights: Floats, fitted: Floats, rivals: list[Floats]) -> None:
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
