"""The independent answer: every path of a small trellis, listed and scored one by one."""

import itertools
import math

import numpy as np


def random_logs(rng, *shape, zeros=0.25, spread=2.0):
    logs = rng.normal(size=shape) * spread
    logs[rng.random(shape) < zeros] = -np.inf
    return logs


def random_rows(rng, rows, columns, zeros=0.25):
    weights = rng.random((rows, columns)) * (rng.random((rows, columns)) >= zeros)
    weights[np.arange(rows), rng.integers(columns, size=rows)] += 0.1
    return weights / weights.sum(axis=1, keepdims=True)


class Enumeration:
    def __init__(self, scores, transitions, start=None, end=None):
        self.steps, self.states = steps, states = np.shape(scores)
        start = np.zeros(states) if start is None else start
        end = np.zeros(states) if end is None else end
        moves = np.broadcast_to(transitions, (steps - 1, states, states))
        self.weights = {}
        for path in itertools.product(range(states), repeat=steps):
            terms = [start[path[0]], end[path[-1]]]
            terms += [scores[t][state] for t, state in enumerate(path)]
            terms += [moves[t, i, j] for t, (i, j) in enumerate(itertools.pairwise(path))]
            if min(terms) > -math.inf:
                self.weights[path] = math.fsum(terms)
        self.ranked = sorted(self.weights.values(), reverse=True)
        self.best = max(self.ranked, default=-math.inf)
        total = math.fsum(math.exp(weight - self.best) for weight in self.ranked)
        self.total = self.best + math.log(total) if total else -math.inf
        self.shares = {path: math.exp(w - self.best) / total for path, w in self.weights.items()}

    @property
    def entropy(self):
        return -math.fsum(share * math.log(share) for share in self.shares.values() if share)

    @property
    def posteriors(self):
        table = np.zeros((self.steps, self.states))
        for path, share in self.shares.items():
            table[range(self.steps), path] += share
        return table

    @property
    def pairs(self):
        table = np.zeros((self.steps - 1, self.states, self.states))
        for path, share in self.shares.items():
            table[range(self.steps - 1), path[:-1], path[1:]] += share
        return table


def log_space_passes(scores, transitions, start, end=0.0):
    """Forward and backward tables by the textbook's log-space loops, for longer sequences."""
    alpha, beta = np.empty_like(scores), np.empty_like(scores)
    alpha[0], beta[-1] = start + scores[0], end
    for t in range(1, len(scores)):
        alpha[t] = np.logaddexp.reduce(alpha[t - 1][:, None] + transitions, axis=0) + scores[t]
        beta[-t - 1] = np.logaddexp.reduce(transitions + scores[-t] + beta[-t], axis=1)
    return alpha, beta
