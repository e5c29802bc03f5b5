"""Times whole GWO runs in swarmsift beside mealpy with the tuned NumPy fitness, on one thread.

See docs/benchmarks.md.
"""

# This comes first because it sets up OpenBLAS, which NumPy loads.
from kernel import REPOSITORY, figure, load

# isort: split

import argparse
import csv
import json
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np
from mealpy import GWO, FloatVar
from peers import Floats, Integers, tuned_numpy
from studies import print_heading, print_row

FILES = ["Wine.csv", "BreastEW.csv", "colon.mat", "Leukemia_3.mat"]
POPULATION, ITERATIONS, ALPHA = 10, 100, 0.99


@dataclass(order=True)
class Run:
    seconds: float
    fitness: float
    size: float


def mean(runs: list[Run]) -> Run:
    return Run(*map(statistics.mean, zip(*map(astuple, runs), strict=True)))


def read_csv(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def swarmsift_runs(binary: Path, data: Path, seeds: int) -> tuple[list[Run], list[list[str]]]:
    """Each seed's run, and the place that it gave each row: `test`, or an inner fold."""
    with tempfile.TemporaryDirectory() as scratch:
        study, results = Path(scratch, "study.toml"), Path(scratch, "results")
        study.write_text(
            f"seeds = {seeds}\nbudget.iterations = {ITERATIONS}\nfitness.alpha = {ALPHA}\n"
            f"datasets = [{{ name = 'data', path = {json.dumps(str(data), ensure_ascii=False)} }}]\n"
            f"algorithms = [{{ name = 'gwo', population = {POPULATION} }}]\n",
            encoding="utf-8",
        )
        command = [str(binary), "run", str(study), "--out", str(results), "--threads", "1"]
        ended = subprocess.run(command, capture_output=True, check=False)
        if ended.returncode:
            sys.exit(ended.stderr.decode())
        times, runs, splits = (read_csv(results / file) for file in ("times.csv", "runs.csv", "splits/data.csv"))
    return (
        [Run(float(t["seconds"]), float(r["fitness"]), int(r["size"])) for t, r in zip(times, runs, strict=True)],
        [[row[f"seed_{seed}"] for row in splits] for seed in range(seeds)],
    )


def mealpy_run(x: Floats, labels: Integers, places: list[str], seed: int) -> Run:
    training, features = np.array(places) != "test", x.shape[1]
    folds = np.array(places)[training].astype(np.intp)
    start = time.process_time()
    rows = x[training] - x[training].min(0)
    errors = tuned_numpy(rows / np.where(rows.any(0), rows.max(0), 1), labels[training], folds)

    def fitness(position: Floats) -> float:
        mask = position > 0.5
        size = np.count_nonzero(mask)
        return float(ALPHA * errors(mask) / len(folds) + (1 - ALPHA) * size / features) if size else 1.0

    bounds = FloatVar(lb=[0.0] * features, ub=[1.0] * features)
    problem = {"obj_func": fitness, "bounds": bounds, "minmax": "min", "log_to": None}
    best = GWO.OriginalGWO(epoch=ITERATIONS, pop_size=POPULATION).solve(problem, seed=seed)
    return Run(time.process_time() - start, best.target.fitness, int(np.count_nonzero(best.solution > 0.5)))


def compare(binary: Path, data: Path, seeds: int, rounds: int) -> float:
    x, labels = load(data)
    our_rounds, their_rounds = [], []
    # Taking turns lets a busy spell on the machine slow both sides alike.
    for _ in range(rounds):
        runs, splits = swarmsift_runs(binary, data, seeds)
        our_rounds.append(mean(runs))
        their_rounds.append(mean([mealpy_run(x, labels, places, seed) for seed, places in enumerate(splits)]))
    ours, theirs = min(our_rounds), min(their_rounds)
    ratio = theirs.seconds / ours.seconds
    times = figure(theirs.seconds * 1e3), figure(ours.seconds * 1e3), f"{ratio:.1f}"
    answers = f"{theirs.fitness:.4f} / {ours.fitness:.4f}", f"{figure(theirs.size)} / {figure(ours.size)}"
    print_row(data.stem, *times, *answers)
    return ratio


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a folder with the data files somewhere below it")
    parser.add_argument("--binary", type=Path, default=REPOSITORY / "target/release/swarmsift")
    parser.add_argument("--seeds", type=int, default=5, help="a time is the mean over so many runs (default: 5)")
    parser.add_argument("--rounds", type=int, default=5, help="and the best of so many such means (default: 5)")
    arguments = parser.parse_args()
    if min(arguments.seeds, arguments.rounds) < 1:
        parser.error("--seeds and --rounds must be at least 1")
    if not arguments.binary.is_file():
        sys.exit(f"there is no {arguments.binary}: run `cargo build --release`, or give --binary")
    folder = arguments.data.resolve()
    paths = [next(folder.rglob(file), None) or sys.exit(f"there is no {file} below {folder}") for file in FILES]

    print_heading("Data", "mealpy, ms", "swarmsift, ms", "ratio", "fitness, theirs / ours", "features, theirs / ours")
    ratios = [compare(arguments.binary.resolve(), path, arguments.seeds, arguments.rounds) for path in paths]
    print_row("geometric mean", "", "", f"{statistics.geometric_mean(ratios):.1f}", "", "")


if __name__ == "__main__":
    main()
