import dataclasses
import itertools
import math
import re

import numpy as np
import pytest

from probmodels import emissions, semirings, smoothers, tokenizers
from probmodels.arrays import normalize
from probmodels.errors import InputError, PluginError
from probmodels.testing import check_emission, check_semiring, check_smoother, check_tokenizer
from probmodels.trellis import Compiled

TOKENIZERS = [
    tokenizers.Words(),
    tokenizers.Whitespace(),
    tokenizers.Regex(r"\w+"),
    tokenizers.Tweets(),
    tokenizers.WordNgrams(),
    tokenizers.CharacterNgrams(),
    tokenizers.StopWords({"the"}),
    tokenizers.Mapped(str.upper),
    tokenizers.Union((tokenizers.Words(), str.split)),
]
SMOOTHERS = [
    smoothers.MaximumLikelihood(),
    smoothers.AddLambda(0.5),
    smoothers.WittenBell(),
    smoothers.AbsoluteDiscounting(0.75),
    smoothers.GoodTuring(),
    smoothers.Dirichlet(10),
    smoothers.JelinekMercer(0.2),
]
SEMIRINGS = [
    semirings.SumProduct(),
    semirings.MaxProduct(),
    semirings.LogSum(),
    semirings.Tropical(),
    semirings.Counting(),
    semirings.Boolean(),
    semirings.KBest(3),
    semirings.Entropy(),
]
EMISSIONS = [
    emissions.Categorical([[0.5, 0.5, 0.0], [0.1, 0.2, 0.7]]),
    emissions.Categorical([[0.5, 0.3, 0.2], [0.1, 0.2, 0.7]], symbols="abc"),
    emissions.Gaussian([0, 2, 50], [1, 4, 1]),
    emissions.Gaussian([[0, 1], [2, 0]], [[1, 2], [4, 1]]),
    emissions.FullGaussian([[0, 1], [2, 0]], [[[1, 0.8], [0.8, 2]], [[4, -1], [-1, 1]]]),
    emissions.Poisson([2, 6]),
    emissions.Multinomial([[0.5, 0.3, 0.2], [0.1, 0.2, 0.7]], trials=5),
    emissions.Mixture([[0.3, 0.7], [0.5, 0.5]], emissions.Gaussian([0, 3, 1, 6], [1, 1, 2, 1])),
    emissions.Independent((emissions.Gaussian([0, 1], [1, 1]), emissions.Poisson([2, 4]))),
    emissions.Gamma([1, 4], [1, 3], [0.2, 0.1]),
    emissions.LogNormal([0, 1], [1, 0.5]),
    emissions.VonMises([0, 2], [1, 3]),
    emissions.Beta([1, 4], [2, 3]),
    emissions.StudentT([0, 2], [1, 2], [3, 6]),
    emissions.NegativeBinomial([2, 9], [1, 4]),
    emissions.Binomial([0.3, 0.6], 8),
    emissions.Regression([[0], [2]], [1, 2]),
]


def name(plugin):
    return getattr(plugin, "__name__", type(plugin).__name__)


def refused(explanation):
    return pytest.raises(PluginError, match=".*".join(map(re.escape, explanation.split("..."))))


@pytest.mark.parametrize(
    ("module", "method", "checked"),
    [
        (tokenizers, "__call__", TOKENIZERS),
        (smoothers, "__call__", SMOOTHERS),
        (semirings, "plus", SEMIRINGS),
        (emissions, "log_likelihoods", EMISSIONS),
    ],
)
def test_no_built_in_is_left_unchecked(module, method, checked):
    exported = [getattr(module, each) for each in module.__all__]
    plugins = {each for each in exported if isinstance(each, type) and method in dir(each)}
    assert plugins - {emissions.Univariate} == set(map(type, checked))


@pytest.mark.parametrize("tokenizer", [*TOKENIZERS, str.split], ids=name)
def test_built_in_tokenizers_pass(tokenizer):
    check_tokenizer(tokenizer)


@pytest.mark.parametrize("smoother", SMOOTHERS, ids=name)
def test_built_in_smoothers_pass(smoother):
    check_smoother(smoother, fractional=smoother != smoothers.GoodTuring())


@pytest.mark.parametrize("semiring", [*SEMIRINGS, Compiled(semirings.Tropical())], ids=name)
def test_built_in_semirings_pass(semiring):
    check_semiring(semiring)


@pytest.mark.parametrize("emission", EMISSIONS, ids=name)
@pytest.mark.parametrize("seed", range(3))
def test_built_in_emissions_pass(emission, seed):
    states = np.arange(40) % emission.state_count
    check_emission(emission, emission.sample(states, np.random.default_rng(seed)))


def forgetful():
    seen = set()
    return lambda text: [word for word in text.split() if not (word in seen or seen.add(word))]


def recycling():
    tokens = []

    def tokenizer(text):
        tokens[:] = text.split()
        return tokens

    return tokenizer


@dataclasses.dataclass
class Suffixed:
    suffix: str

    def __post_init__(self):
        self.suffix = "-" + self.suffix

    def __call__(self, text):
        return [word + self.suffix for word in text.split()]


@pytest.mark.parametrize(
    ("tokenizer", "explanation"),
    [
        (str.lower, "str.lower returned 'the flig...must return an iterable of strings"),
        (lambda text: [len(text)], "returned the token 45 (int)"),
        (lambda text: [text[0]], "failed given '': IndexError"),
        (lambda text: text.split() or None, "given '', the tokenizer ... returned None"),
        (lambda text: text.encode().decode().split(), "surrogate...UnicodeEncodeError"),
        (lambda text: [], "found no token"),
        (tokenizers.Words, "pass an instance"),
        (forgetful(), "must depend on the document alone"),
        (recycling(), "Return a new list"),
        (Suffixed("x"), "Suffixed answers differently when built again"),
    ],
)
def test_a_broken_tokenizer_is_explained(tokenizer, explanation):
    with refused(explanation):
        check_tokenizer(tokenizer)


def test_a_tokenizer_is_checked_on_its_own_kind_of_document():
    check_tokenizer(lambda mail: mail["subject"].split(), [{"subject": "win now"}])
    with refused("changed the document {'subject': 'win now'}"):
        check_tokenizer(lambda mail: mail.pop("subject").split(), [{"subject": "win now"}])
    with pytest.raises(InputError, match="no documents"):
        check_tokenizer(str.split, [])


def drifting():
    calls = itertools.count(1)
    return lambda counts: normalize(counts + next(calls))


def remembering():
    tables = {}
    return lambda counts: tables.setdefault((counts.shape, counts.tobytes()), normalize(counts))


@pytest.mark.parametrize(
    ("smoother", "explanation"),
    [
        (lambda c: c / c.sum(axis=-1, keepdims=True), "(a row without counts)...returned nan"),
        (lambda c: (c + 1) / (c + 1).sum(axis=0), "(ordinary counts)...not to 1"),
        (lambda c: (c + 1) / (c + 1).sum(axis=1, keepdims=True), "three axes"),
        (lambda c: np.log(normalize(c + 1)), "not a probability"),
        (lambda c: normalize(c + 1).T, "returned shape (4, 2)"),
        (lambda c: normalize(np.where(c > 0, c - 0.5, 0.1)), "fractional...not a probability"),
        (lambda c: normalize(np.where(c > 1, c, 0)), "probability 0 to an outcome that was seen"),
        (lambda c: normalize(np.exp(c)), "large counts"),
        (smoothers.GoodTuring(), "fractional...needs whole counts"),
        (smoothers.AddLambda, "an instance"),
        (drifting(), "must depend on the counts alone"),
        (remembering(), "the same array twice"),
    ],
)
def test_a_broken_smoother_is_explained(smoother, explanation):
    with refused(explanation):
        check_smoother(smoother)


def semiring(**changes):
    members = {"zero": 0.0, "one": 1.0, "plus": max, "times": lambda a, b: a * b, "lift": math.exp}
    members = {key: value for key, value in (members | changes).items() if value is not None}
    return type("Mine", (), {key: staticmethod(value) for key, value in members.items()})()


def extended(a, b):
    a += b
    return a


@pytest.mark.parametrize(
    ("broken", "explanation"),
    [
        (semiring(lift=None), "Mine has no `lift`"),
        (semiring(lift=float), "lifts -inf...to -inf and not to its zero"),
        (semiring(lift=int), "failed in lift(-inf): OverflowError"),
        (semiring(zero=math.nan), "does not equal its own copy"),
        (semiring(plus=min), "zero adds nothing. With a = 0.5: plus(zero, a) is 0.0, but a is 0.5"),
        (semiring(one=2.0), "one multiplies by nothing"),
        (semiring(times=min), "one multiplies by nothing. With a = 2.01"),
        (semiring(one=0.0, times=lambda a, b: a + b), "zero annihilates"),
        (semiring(plus=lambda a, b: a or b), "plus commutes"),
        (semiring(plus=lambda a, b: (a + b) / 2 if a and b else a + b), "plus is associative"),
        (semiring(times=lambda a, b: a * b if 1 in (a, b) else a * a * b), "times is associative"),
        (semiring(plus=lambda a, b: a + b - a * b), "distributes...times(a, plus(b, c)) is"),
        (semiring(prefers=lambda a, b: a >= b), "must prefer strictly"),
        (semiring(prefers=lambda a, b: a < b), "must prefer the operand that plus picks"),
        (semiring(prefers=lambda a, b: False), "must prefer the operand that plus picks"),
        (semiring(plus=lambda a, b: a + b, prefers=lambda a, b: a > b), "must pick one operand"),
        (
            semiring(zero=[], one=[0.0], plus=extended, lift=lambda x: [x] * (x > -math.inf)),
            "changed an operand in plus(",
        ),
        (semirings.Counting, "is a class"),
    ],
)
def test_a_broken_semiring_is_explained(broken, explanation):
    with refused(explanation):
        check_semiring(broken)


def test_times_need_not_commute_and_given_values_are_tried():
    def languages(join):
        return semiring(
            zero=frozenset(),
            one=frozenset({""}),
            plus=frozenset.union,
            times=lambda a, b: frozenset(join(x, y) for x in a for y in b),
            lift=lambda x: frozenset({""} if x > -math.inf else ()),
        )

    marks = [frozenset({"a"}), frozenset({"b", "cd"})]
    check_semiring(languages(lambda x, y: x + y), marks)
    check_semiring(languages(lambda x, y: x[::-1] + y))
    with refused("one multiplies by nothing"):
        check_semiring(languages(lambda x, y: x[::-1] + y), marks)


WAITS = np.random.default_rng(0).exponential(3.0, 30)


class Waits:
    def __init__(self, means=(1.0, 5.0)):
        self.means = np.array(means)

    def log_likelihoods(self, waits):
        return -np.outer(waits, 1 / self.means) - np.log(self.means)

    def statistics(self, waits, weights):
        return np.array([waits @ weights, weights.sum(axis=0)])

    def reestimated(self, found):
        return type(self)(np.divide(*found, out=self.means.copy(), where=found[1] > 0))

    def sample(self, states, rng):
        return rng.exponential(self.means[states])


def waits(**methods):
    return type("Mine", (Waits,), methods)()


def rescored(change):
    return waits(log_likelihoods=lambda self, x: change(Waits.log_likelihoods(self, x), self, x))


def retrained_in_place(self, found):
    self.means = found[0] / found[1]
    return self


def with_prior(self, found):
    return type(self)((found[0] + 20) / (found[1] + 1))


class Untrainable:
    log_likelihoods = Waits().log_likelihoods


@pytest.mark.parametrize(
    ("emission", "explanation"),
    [
        (Waits, "is a class"),
        (object(), "has no log_likelihoods"),
        (rescored(lambda s, *_: s.T), "shape (2, 30) for 30 steps...Transpose it"),
        (rescored(lambda s, *_: s.sum(axis=1)), "shape (30,) for 30 steps"),
        (rescored(lambda s, *_: s.squeeze()), "given a single step...returned shape (2,)"),
        (rescored(lambda s, *_: np.log(s)), "returned nan for the observation"),
        (rescored(lambda s, *_: s - np.inf), "impossible in every state"),
        (rescored(lambda s, *_: s - s.mean(axis=0)), "must depend on its own step only"),
        (rescored(lambda s, _, x: s + 0 * x[:, None]), "failed given the observations as a list"),
        (rescored(lambda s, _, x: (x.sort(), s)[1]), "changed the observations"),
        (rescored(lambda s, *_: s + np.random.default_rng().random()), "the second time"),
        (rescored(lambda s, *_: np.exp(s)), "disagree with its scores...logarithms"),
        (rescored(lambda s, self, _: s + np.log(self.means)), "normalising terms"),
        (waits(state_count=3), "(time, states) is (30, 3)"),
        (waits(sample=lambda self, s, rng: rng.exponential(1 / self.means[s])), "disagree"),
        (waits(sample=lambda self, s, rng: rng.exponential(2 * self.means[s])), "disagree"),
        (waits(sample=lambda self, s, rng: rng.exponential(self.means)), "sampled shape (2,)"),
        (waits(sample=lambda _, s, rng: np.random.default_rng().random(len(s))), "only the rng"),
        (waits(statistics=lambda _, x, w: (x @ w, w.sum(axis=0))), "returned a tuple"),
        (
            waits(statistics=lambda _, x, w: np.array([x @ w, w.sum(axis=0)]) / len(x)),
            "statistics that do not add up",
        ),
        (waits(reestimated=lambda self, found: None), "must return the new part"),
        (waits(reestimated=retrained_in_place), "changed itself in training"),
        (waits(reestimated=lambda _, f: Waits(f[0] / f[1])), "state 0 had no weight...nan"),
        (waits(reestimated=with_prior), "not re-estimate to the best fit"),
        (waits(reestimated=lambda self, found: self), "the same fit whatever the weights"),
        (type("Mine", (Untrainable,), {"statistics": print})(), "it has no reestimated method"),
    ],
)
def test_a_broken_emission_is_explained(emission, explanation):
    with refused(explanation):
        check_emission(emission, WAITS)


def test_sound_emissions_pass_with_or_without_the_optional_methods():
    check_emission(Waits(), WAITS)
    check_emission(Waits([2.0]), [*WAITS.tolist(), None])
    check_emission(Untrainable(), WAITS)
    check_emission(waits(reestimated=with_prior), WAITS, best_fit=False)
    with pytest.raises(InputError, match="at least 4 observations"):
        check_emission(Waits(), [1.0])
