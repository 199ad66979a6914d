"""Public calls timed beside their peers. Run ``make bench``, or ``make bench SUITES=hmm``."""
