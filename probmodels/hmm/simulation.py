"""Drawing observations along paths, where they may depend on covariates and on each other."""

import numpy as np
from numpy.typing import NDArray

from probmodels import parts
from probmodels.arrays import Ints
from probmodels.emissions import Independent
from probmodels.errors import InputError
from probmodels.hmm.chain import Chain
from probmodels.hmm.columns import Columns, Names
from probmodels.hmm.markov import walk
from probmodels.hmm.sequences import Sequences
from probmodels.parts import NO_ROWS
from probmodels.tables import Run, Table, as_sequence, columns_at, without_gaps
from probmodels.trellis.graph import lone_bounds


def sampled(
    chain: Chain, length: int, covariates: object, rng: np.random.Generator
) -> tuple[Ints, NDArray[np.generic]]:
    """A path, and its observations."""
    columns = chain.columns
    table = given_covariates(columns, covariates, columns.covariates, length, "covariates")
    path = walk(chain, unobserved(columns, table, length), rng)
    if not parts.is_conditional(chain.emission):
        return path, parts.sample(chain.emission, path, rng)
    before = Table(([],) * parts.feature_count(chain.emission))
    return path, drawn_along(chain, path[:, np.newaxis], before, table, rng)[:, 0]


def covariate_table(columns: Columns, rows: object, names: Names) -> Table:
    by_name = () if any(type(name) is int for name in names) else names
    return columns.named(as_sequence(rows, by_name), names)


def given_covariates(
    columns: Columns, rows: object, names: Names, steps: int, argument: str
) -> Table:
    """An argument that has covariates for steps that are yet to come, none of them missing."""
    if bool(names) != (rows is not None):
        problem = f"needs {argument}=, with {list(names)!r}" if names else "reads no covariates"
        raise InputError(f"this model {problem}")
    if not names:
        return Table(())
    if len(table := covariate_table(columns, rows, names)) != steps:
        raise InputError(f"{argument} has {len(table):,} rows, for {steps:,} steps")
    without_gaps(table, names)
    return table


def unobserved(columns: Columns, table: Table, steps: int, opens: bool = True) -> Sequences:
    """One divided sequence, of covariates alone."""
    sequence = Sequences(range(steps), lone_bounds(steps), alone=True)
    sequence.covariates = columns.of_chain(table, sequence, opens) if steps else (NO_ROWS, NO_ROWS)
    return sequence


def drawn_along(
    chain: Chain, paths: Ints, before: Table, covariates: Table, rng: np.random.Generator
) -> NDArray[np.generic]:
    """(time, paths, ...) observations, for (time, paths) states that follow those ``before``."""
    columns, (steps, count) = chain.columns, paths.shape
    own = [
        np.asarray(column, object) if isinstance(column, list) else np.asarray(column)
        for column in covariates.select(columns.of_emission).columns
    ]
    blank = np.full(count if columns.lags else paths.size, np.nan)
    if not columns.lags or not steps:
        rows = [blank[: paths.size]] * len(before.columns) * (1 + columns.lags)
        rows += [column.repeat(count) for column in own]
        drawn = parts.sample(chain.emission, paths.ravel(), rng, as_rows(rows))
        return drawn.reshape(steps, count, *drawn.shape[1:])
    emission = chain.emission
    lone = emission.parts if isinstance(emission, Independent) else [emission]
    if len(lone) == 1:
        rows = [np.full(steps, np.nan)] * (1 + columns.lags) + own
        series = parts.sample_series(lone[0], paths, rng, as_rows(rows), before.columns[0])
        if series is not None:
            return series if lone[0] is emission else series[..., np.newaxis]
    past = [[np.full(count, value) for value in row] for row in before[::-1][: columns.lags]]
    past += [[blank] * len(before.columns)] * (columns.lags - len(past))
    found = []
    for step, states in enumerate(paths):
        rows = [*[blank] * len(before.columns), *(column for row in past for column in row)]
        rows += [column[step : step + 1].repeat(count) for column in own]
        found.append(parts.sample(chain.emission, states, rng, as_rows(rows)))
        past = [list(found[-1].reshape(count, -1).T), *past[:-1]]
    return np.array(found)


def as_rows(columns: list[NDArray[np.generic]] | list[Run]) -> Run:
    return columns_at(Table(tuple(columns)), range(len(columns)))
