"""Times the Python package beside its peers, on one thread and in CPU time. See docs/benchmarks.md."""

# This comes first because it sets up OpenBLAS, which NumPy loads.
from kernel import AGAINST_NUMPY, FOLDS, Bench, Case, figure, load

# isort: split

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import peers
from mealpy import GWO, FloatVar
from peers import Floats, Integers, Mask
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import minmax_scale
from studies import print_heading, print_row

import swarmsift

SELECTOR_FILES = ["Wine.csv", "BreastEW.csv", "colon.mat", "Leukemia_3.mat"]
POPULATION, EVALUATIONS, ALPHA = 10, 1000, 0.99


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def fitness_of(case: Case) -> swarmsift.Fitness:
    return swarmsift.Fitness(case.x, case.labels, folds=case.folds, threads=1)


def call_each(function: Callable[[Mask], object], masks: list[Mask]) -> None:
    for mask in masks:
        function(mask)


def fitness_row(bench: Bench, case: Case, level: str) -> None:
    """Every round has a new `Fitness`, as the command has, so that both fill their caches on the clock."""
    numpy, batch = peers.tuned_numpy(case.x, case.labels, case.folds), np.array(case.masks)
    rounds = []
    # Taking turns lets a busy spell on the machine slow all sides alike.
    for _ in range(bench.rounds):
        command, errors = case.score(level)
        theirs = peers.seconds_per_mask(numpy, case.masks, rounds=1, seconds=0.05)
        single = cpu_seconds(partial(call_each, fitness_of(case), case.masks)) / len(batch)
        rounds.append((theirs, single, command, cpu_seconds(partial(fitness_of(case), batch)) / len(batch)))
    if not np.allclose(fitness_of(case)(batch), ALPHA * np.array(errors) / len(case.x) + (1 - ALPHA) * batch.mean(1)):
        sys.exit(f"{case.name}: `Fitness` and the command disagree")
    theirs, single, command, batched = np.min(rounds, axis=0) * 1e6
    calls = figure(theirs), figure(single), f"{theirs / single:.1f}"
    print_row(case.name, *calls, figure(command), figure(batched), f"{batched / command - 1:+.0%}")


def mealpy_with_scikit_learn(x: Floats, labels: Integers, seed: int) -> Mask:
    """GWO with the same fitness and the same number of evaluations as ours."""
    scaled, folds = minmax_scale(x), StratifiedKFold(FOLDS, shuffle=True, random_state=seed)

    def fitness(position: Floats) -> float:
        mask = position > 0.5
        if not mask.any():
            return 1.0
        accuracy = cross_val_score(KNeighborsClassifier(5), scaled[:, mask], labels, cv=folds).mean()
        return float(ALPHA * (1 - accuracy) + (1 - ALPHA) * mask.mean())

    bounds = FloatVar(lb=[0.0] * x.shape[1], ub=[1.0] * x.shape[1])
    problem = {"obj_func": fitness, "bounds": bounds, "minmax": "min", "log_to": None}
    # The first population is scored before the first epoch.
    optimizer = GWO.OriginalGWO(epoch=EVALUATIONS // POPULATION - 1, pop_size=POPULATION)
    return np.asarray(optimizer.solve(problem, seed=seed).solution > 0.5)


def sift_selector(x: Floats, labels: Integers, seed: int) -> Mask:
    selector = swarmsift.SiftSelector("gwo", evaluations=EVALUATIONS, random_state=seed)
    return np.asarray(selector.fit(x, labels).get_support())


def selector_row(path: Path, seeds: int) -> None:
    x, labels = load(path)
    seconds, sizes = [], []
    for select in (mealpy_with_scikit_learn, sift_selector):
        start = time.process_time()
        sizes.append(statistics.mean(int(select(x, labels, seed).sum()) for seed in range(seeds)))
        seconds.append((time.process_time() - start) / seeds)
    times = [figure(each * 1e3) for each in seconds]
    print_row(path.stem, *times, f"{seconds[0] / seconds[1]:.0f}", " / ".join(map(figure, sizes)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a folder with the data files somewhere below it")
    parser.add_argument("--binary", type=Path, default=Path(sys.executable).with_name("swarmsift"))
    parser.add_argument("--only", choices=["fitness", "selector"], help="print just one of the two tables")
    parser.add_argument("--rounds", type=int, default=10, help="a fitness's time is the best of so many (default: 10)")
    parser.add_argument("--seeds", type=int, default=3, help="a selector's time is the mean of so many (default: 3)")
    arguments = parser.parse_args()
    if arguments.only != "selector":
        print("Microseconds per evaluation.\n")
        print_heading("Data (rows x selected)", "tuned NumPy", "one call", "ratio", "`score`", "batch", "difference")
        with tempfile.TemporaryDirectory() as scratch:
            bench = Bench(arguments.binary, arguments.data, Path(scratch), arguments.rounds, check=0)
            level = bench.levels()[0]
            for row in AGAINST_NUMPY:
                fitness_row(bench, bench.case(*row), level)
        print()
    if arguments.only != "fitness":
        print(f"Milliseconds per selection with GWO, {EVALUATIONS:,} evaluations.\n")
        print_heading("Data", "mealpy with scikit-learn", "`SiftSelector`", "ratio", "features, theirs / ours")
        # The first use imports the estimators, which is not part of a selection.
        swarmsift.SiftSelector()
        for file in SELECTOR_FILES:
            path = next(arguments.data.rglob(file), None) or sys.exit(f"there is no {file} below {arguments.data}")
            selector_row(path, arguments.seeds)


if __name__ == "__main__":
    main()
