"""Runs each suite in a process of its own, on one thread, and prints Markdown tables.

A suite is a module in ``benchmarks/suites`` whose ``run()`` yields rows.
"""

import argparse
import multiprocessing
import os
import pkgutil
import sys

from benchmarks import suites
from benchmarks.harness import report

ONE_THREAD = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "POLARS_MAX_THREADS": "1",
    "XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1",
}


def main() -> int:
    known = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(known)}; all by default")
    names = parser.parse_args().suites or known
    if unknown := set(names) - set(known):
        parser.error(f"no such suite: {', '.join(sorted(unknown))}")

    os.environ.update(ONE_THREAD)
    for slows_the_peers in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(slows_the_peers, None)
    failed = False
    for name in names:
        process = multiprocessing.get_context("spawn").Process(target=report, args=(name,))
        process.start()
        process.join()
        failed |= process.exitcode != 0
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
