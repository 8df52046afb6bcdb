"""Tries many random graphs on the GPU. Each fault is shrunk to a small model, which is saved."""

import argparse
import functools
import os
import sys
import time
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from backends import HostEvaluator

from .settings import rotation
from .trial import BATCH, batches, span, try_batch

# Each worker has its own.
EVALUATOR = HostEvaluator()


def work(profiles, options, seeds):
    validate = options.validate and seeds.start // BATCH % options.validate == 0
    return try_batch(seeds, profiles, EVALUATOR, options.failures.resolve(), validate)


def main():
    parser = argparse.ArgumentParser("scripts/random-graphs", description=__doc__)
    parser.add_argument("seeds", type=span, metavar="FIRST:END")
    parser.add_argument("-j", "--workers", type=int, default=1, metavar="N")
    parser.add_argument(
        "--validate",
        type=int,
        default=11,
        metavar="N",
        help="run every Nth batch under the validation layer, or none for 0 (default: 11)",
    )
    parser.add_argument(
        "--failures",
        type=Path,
        default=Path("build/failures"),
        metavar="DIR",
        help="where the small models go (default: build/failures)",
    )
    options = parser.parse_args()
    # Each shader runs once, on small tensors, so lavapipe's optimiser and cache would only cost.
    os.environ.update(GALLIVM_PERF="nopt", MESA_SHADER_CACHE_DISABLE="true")

    start, faults, counts = time.monotonic(), 0, defaultdict(Counter)
    device, profiles = rotation()
    jobs = batches(options.seeds)
    with ProcessPoolExecutor(options.workers) as workers:
        outcomes = workers.map(functools.partial(work, profiles, options), jobs)
        for seeds, outcome in zip(jobs, outcomes, strict=True):
            for fault in outcome.faults:
                print(f"seeds {seeds.start}:{seeds.stop}: {fault}\n", flush=True)
            faults += len(outcome.faults)
            for kind, counter in outcome.counts.items():
                counts[kind] += counter
            if seeds.stop % (10 * BATCH) == 0:
                seconds = time.monotonic() - start
                print(f"up to seed {seeds.stop} in {seconds:.0f} s", file=sys.stderr, flush=True)

    for kind, counter in counts.items():
        listing = ", ".join(f"{name} {count}" for name, count in counter.most_common())
        total = f"{counter.total()} " if kind in ("nodes", "dispatches") else ""
        print(f"{total}{kind}: {listing}")
    seconds = time.monotonic() - start
    print(f"{len(options.seeds)} graphs on {device} in {seconds:.0f} s: {faults} batches failed")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
