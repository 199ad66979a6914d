"""The laws of a semiring, on which the trellis relies to regroup a sum over all paths."""

import math
from collections.abc import Callable, Iterable
from copy import deepcopy
from itertools import product
from typing import Generic, TypeAlias, cast

import attrs

from probmodels.protocols import Selective, Semiring, W
from probmodels.testing.subject import Subject, alike, shown
from probmodels.trellis.arithmetic.plugins import require_semiring

#: A name among a law's variables and constants, or an operation and its operands.
_Term: TypeAlias = "str | tuple[str, _Term, _Term]"

_LOG_WEIGHTS = (math.log(0.5), math.log(0.2), 0.0, -7.0, 0.7)  # A density can be above 1.

_LAWS: tuple[tuple[str, _Term, _Term], ...] = (
    ("zero adds nothing", ("plus", "zero", "a"), "a"),
    ("zero adds nothing", ("plus", "a", "zero"), "a"),
    ("one multiplies by nothing", ("times", "one", "a"), "a"),
    ("one multiplies by nothing", ("times", "a", "one"), "a"),
    ("zero annihilates", ("times", "zero", "a"), "zero"),
    ("zero annihilates", ("times", "a", "zero"), "zero"),
    ("plus commutes", ("plus", "a", "b"), ("plus", "b", "a")),
    ("plus is associative", ("plus", ("plus", "a", "b"), "c"), ("plus", "a", ("plus", "b", "c"))),
    (
        "times is associative",
        ("times", ("times", "a", "b"), "c"),
        ("times", "a", ("times", "b", "c")),
    ),
    (
        "times distributes over plus",
        ("times", "a", ("plus", "b", "c")),
        ("plus", ("times", "a", "b"), ("times", "a", "c")),
    ),
    (
        "times distributes over plus",
        ("times", ("plus", "a", "b"), "c"),
        ("plus", ("times", "a", "c"), ("times", "b", "c")),
    ),
)


def check_semiring(
    semiring: Semiring[W], values: Iterable[W] = (), *, same: Callable[[W, W], bool] = alike
) -> None:
    """Check each law on every choice of a few values, and ``prefers`` if there is one.

    The values are ``zero``, ``one``, lifted weights, a sum and a product. Add any ``values`` that
    only a ``mark`` brings in. ``same`` compares two values; by default it allows for rounding.
    """
    require_semiring(semiring)
    algebra = _Algebra(Subject("semiring", semiring), same)
    pool = [*algebra.lifted(), *values, semiring.one, semiring.zero]
    pool += [algebra.apply(name, pool[0], pool[1]) for name in ("plus", "times")]
    for law, left, right in _LAWS:
        names = sorted(_variables(left))
        for chosen in product(pool, repeat=len(names)):
            algebra.check_law(law, left, right, dict(zip(names, chosen, strict=True)))
    if isinstance(semiring, Selective):
        for a, b in product(pool, repeat=2):
            algebra.check_preference(a, b)


@attrs.frozen
class _Algebra(Generic[W]):
    subject: Subject[Semiring[W]]
    same: Callable[[W, W], bool]

    def lifted(self) -> list[W]:
        nothing, zero = self.apply("lift", -math.inf), self.subject.plugin.zero
        if not self.same(zero, deepcopy(zero)):
            raise self.subject.fault(
                f"has a zero, {shown(zero)}, that does not equal its own copy. Avoid NaN, and "
                "give the values an __eq__ or pass same="
            )
        if not self.same(nothing, zero):
            raise self.subject.fault(
                f"lifts -inf, an impossible step, to {shown(nothing)} and not to its zero, "
                f"{shown(zero)}. lift is given the logarithm of a weight"
            )
        return [self.apply("lift", log_weight) for log_weight in _LOG_WEIGHTS]

    def apply(self, operation: str, *operands: object) -> W:
        before = deepcopy(operands)
        try:
            result: W = getattr(self.subject.plugin, operation)(*operands)
        except Exception as error:
            raise self.subject.failure(f"in {_call(operation, before)}", error) from error
        if operation != "lift" and not all(
            map(self.same, cast(list[W], operands), cast(list[W], before))
        ):
            raise self.subject.fault(
                f"changed an operand in {_call(operation, before)}. A trellis uses each value "
                "many times: return a new one"
            )
        return result

    def check_law(self, law: str, left: _Term, right: _Term, variables: dict[str, W]) -> None:
        ours, theirs = self._value(left, variables), self._value(right, variables)
        if not self.same(ours, theirs):
            given = ", ".join(f"{name} = {shown(value)}" for name, value in variables.items())
            raise self.subject.fault(
                f"breaks the law that {law}. With {given}: {_written(left)} is {shown(ours)}, "
                f"but {_written(right)} is {shown(theirs)}"
            )

    def check_preference(self, a: W, b: W) -> None:
        first, second = self.apply("prefers", a, b), self.apply("prefers", b, a)
        total, given = self.apply("plus", a, b), f"With a = {shown(a)}, b = {shown(b)}"
        if first and second:
            raise self.subject.fault(
                f"must prefer strictly, so that ties go to the lowest state. {given}: "
                "prefers(a, b) and prefers(b, a) are both true"
            )
        if not self.same(total, a) and not self.same(total, b):
            raise self.subject.fault(
                f"has prefers, so its plus must pick one operand. {given}: "
                f"plus(a, b) is {shown(total)}"
            )
        if not self.same(total, a if first else b):
            raise self.subject.fault(
                f"must prefer the operand that plus picks. {given}: plus(a, b) is "
                f"{shown(total)}, but prefers(a, b) is {bool(first)}"
            )

    def _value(self, term: _Term, variables: dict[str, W]) -> W:
        if isinstance(term, str):
            return (
                variables[term]
                if term in variables
                else cast(W, getattr(self.subject.plugin, term))
            )
        return self.apply(term[0], *(self._value(operand, variables) for operand in term[1:]))


def _call(operation: str, operands: Iterable[object]) -> str:
    return f"{operation}({', '.join(map(shown, operands))})"


def _variables(term: _Term) -> set[str]:
    if isinstance(term, str):
        return {term} - {"zero", "one"}
    return _variables(term[1]) | _variables(term[2])


def _written(term: _Term) -> str:
    return term if isinstance(term, str) else f"{term[0]}({_written(term[1])}, {_written(term[2])})"
