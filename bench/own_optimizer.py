"""Measures what a study adds to an optimizer in Python, beside the same one on a bare Fitness.

See docs/benchmarks.md.
"""

import argparse
import resource
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

import swarmsift

EXAMPLE = Path(__file__).parents[1] / "examples/python/own_optimizer"
sys.path.insert(0, str(EXAMPLE))
from optimizers import Floats, jaya

# The shape of the Sonar data.
ROWS, FEATURES = 208, 60
POPULATION = 10
SEEDS, ITERATIONS = 20, 250
FEW_RUNS, MANY_RUNS = 100, 600


def random_search(
    fitness: Callable[[Floats], float], lb: float, ub: float, dim: int, population: int, iterations: int
) -> None:
    """Never repeats a subset, so that the study's cache saves it nothing."""
    for _ in range(population * (iterations + 1)):
        fitness(np.random.uniform(lb, ub, dim))


def cpu_seconds(work: Callable[[], object]) -> float:
    """The user and system time of this process and of those that it starts."""

    def total() -> float:
        usages = map(resource.getrusage, [resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN])
        return sum(usage.ru_utime + usage.ru_stime for usage in usages)

    before = total()
    work()
    return total() - before


class Bench:
    def __init__(self, folder: Path, optimizer: Callable[..., None]) -> None:
        generator = np.random.default_rng(0)
        self.y = np.arange(ROWS) % 2
        self.X = generator.normal(size=(ROWS, FEATURES)) + np.outer(self.y, generator.random(FEATURES)) / 2
        self.file = folder / "table.csv"
        header = ",".join([*(f"x{feature}" for feature in range(FEATURES)), "class"])
        np.savetxt(self.file, np.column_stack([self.X, self.y]), delimiter=",", header=header, comments="")
        self.optimizer = optimizer

    def bare(self, seeds: int, iterations: int) -> float:
        """One Fitness serves every seed, so making the folds counts against the study."""
        fitness = swarmsift.Fitness(self.X, self.y)

        def work() -> None:
            for seed in range(seeds):
                np.random.seed(seed)
                self.optimizer(fitness, 0.0, 1.0, FEATURES, POPULATION, iterations)

        return cpu_seconds(work)

    def study(self, seeds: int, iterations: int) -> float:
        """Under `cv-only` the search has all rows, as the bare Fitness has."""
        study = {
            "seeds": seeds,
            "protocol": "cv-only",
            "budget": {"iterations": iterations},
            "datasets": [{"path": self.file}],
            "algorithms": [{"python": self.optimizer, "population": POPULATION}],
        }

        def work() -> None:
            assert len(swarmsift.run(study, threads=1, progress=False).runs) == seeds

        return cpu_seconds(work)


def measure(time: Callable[[int, int], float]) -> tuple[float, float, float]:
    """Microseconds an evaluation, milliseconds a run of one iteration, and milliseconds to start."""
    evaluation = (time(SEEDS, ITERATIONS + 1) - time(SEEDS, 1)) / (SEEDS * ITERATIONS * POPULATION)
    few = time(FEW_RUNS, 1)
    run = (time(MANY_RUNS, 1) - few) / (MANY_RUNS - FEW_RUNS)
    return evaluation * 1e6, run * 1e3, (few - FEW_RUNS * run) * 1e3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5, help="the median of this many is shown")
    repeats = parser.parse_args().repeats
    print("| Optimizer | On | µs an evaluation | ms a short run | ms to start |\n|---|---|--:|--:|--:|")
    for optimizer in [random_search, jaya]:
        with tempfile.TemporaryDirectory() as folder:
            bench = Bench(Path(folder), optimizer)
            bench.study(1, 1)
            rounds = [(measure(bench.bare), measure(bench.study)) for _ in range(repeats)]
        for name, samples in zip(["a bare `Fitness`", "a study"], zip(*rounds, strict=True), strict=True):
            evaluation, run, start = map(statistics.median, zip(*samples, strict=True))
            print(f"| {optimizer.__name__} | {name} | {evaluation:.1f} | {run:.2f} | {start:.0f} |", flush=True)


if __name__ == "__main__":
    main()
