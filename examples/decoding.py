"""Guess a week's weather from what someone did each day."""

from pathlib import Path

import numpy as np

from probmodels import HMM, load

hmm = load(Path(__file__).parent.parent / "data" / "weather.json", HMM)
week = ["walk", "walk", "shop", "read", "read", None, "walk"]  # One day went unrecorded.

best = hmm.viterbi(week)
confidences = hmm.posteriors(week)[np.arange(len(week)), best.path]

print(f"log P(week) = {hmm.log_likelihood(week):.4f}\n")
print("did      weather  confidence")
for activity, weather, confidence in zip(week, best.states, confidences, strict=True):
    print(f"{activity or '?':8} {weather:8} {confidence:.0%}")

print("\nThe three likeliest weeks:")
for decoding in hmm.best_paths(week, 3):
    print(f"{decoding.log_probability:.3f}", *decoding.states)
