"""Times one fitness evaluation in swarmsift beside NumPy and scikit-learn, all on one thread. See docs/speed.md."""

import os

# OpenBLAS reads these as it loads.
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1", VECLIB_MAXIMUM_THREADS="1")

import argparse
import json
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import peers
from peers import Floats, Integers, Mask
from scipy.io import loadmat

REPOSITORY = Path(__file__).resolve().parent.parent
RULE = runpy.run_path(str(REPOSITORY / "tests/oracle/knn.py"))
FOLDS = 5

# The file, the features to select, and enough masks for a few hundredths of a second. A wide table makes copies of
# itself on the clock, so it gets as many masks as one run has.
AGAINST_NUMPY = [
    ("Wine.csv", 6, 4096),
    ("BreastEW.csv", 15, 512),
    ("KrVsKpEW.csv", 18, 32),
    ("WaveformEW.csv", 20, 8),
    ("colon.mat", 1000, 1024),
    ("Leukemia_3.mat", 50, 2048),
    ("Leukemia_3.mat", 5612, 1024),
    ("Isolet.mat", 308, 8),
]
AGAINST_SCIKIT_LEARN = [
    ("letter.arff", 3, 4),
    ("letter.arff", 16, 1),
    ("32_shuttle.npz", 3, 4),
    ("32_shuttle.npz", 9, 1),
]

# A child starts with its parent's peak memory, so a small process has to stand between.
REPORT_PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


@dataclass
class Case:
    """Scaled rows, folds and masks, and the arguments that give `swarmsift score` the same."""

    name: str
    x: Floats
    labels: Integers
    folds: Integers
    masks: list[Mask]
    command: list[str]

    def pairs_times_features(self) -> int:
        pairs = (len(self.folds) ** 2 - int((np.bincount(self.folds) ** 2).sum())) // 2
        return pairs * int(self.masks[0].sum())

    def score(self, level: str) -> tuple[float, list[int]]:
        """The seconds per mask, and each mask's errors."""
        scores = json.loads(output_of(self.command, level))
        return scores["seconds"] / len(self.masks), [result["errors"] for result in scores["results"]]

    def peak_megabytes(self, level: str) -> float:
        peak = output_of([sys.executable, "-S", "-c", REPORT_PEAK, *self.command], level)
        return int(peak) * (1 if sys.platform == "darwin" else 1024) / 1e6


@dataclass
class Bench:
    binary: Path
    data: Path
    scratch: Path
    rounds: int
    check: float

    def levels(self) -> list[str]:
        """The instruction sets that the binary accepts on this CPU, the fastest first."""
        command = [str(self.binary), "score", str(REPOSITORY / "examples/data/wine.csv"), "--features", "0"]

        def runs(level: str) -> bool:
            return subprocess.run(command, env=with_level(level), capture_output=True, check=False).returncode == 0

        return [*filter(runs, ["avx512", "avx2", "neon"]), "portable"]

    def case(self, file: str, selected: int, count: int) -> Case:
        path = next(self.data.rglob(file), None) or sys.exit(f"there is no {file} below {self.data}")
        return self.case_of(path.stem.removeprefix("32_"), *load(path), selected, count)

    def case_of(self, name: str, x: Floats, labels: Integers, selected: int, count: int) -> Case:
        random, (rows, features) = np.random.default_rng(0), x.shape
        shuffled, folds = random.permutation(rows), np.empty(rows, np.intp)
        folds[shuffled[np.argsort(labels[shuffled], kind="stable")]] = np.arange(rows) % FOLDS
        masks = [random.permutation(features) < selected for _ in range(count)]

        table, mask_file, fold_file = (self.scratch / file for file in ("table.csv", "masks", "folds"))
        header = ",".join([*(f"x{feature}" for feature in range(features)), "class"])
        np.savetxt(table, np.column_stack([x, labels]), "%.17g", ",", header=header, comments="")
        mask_file.write_bytes(b"\n".join((mask.astype(np.uint8) + ord("0")).tobytes() for mask in masks))
        np.savetxt(fold_file, folds, "%d")
        command = [self.binary, "score", table, "--label", "class", "--masks", mask_file, "--fold-file", fold_file]
        arguments = [*map(str, command), "--threads", "1", "--json"]
        return Case(f"{name} ({rows:,} x {selected:,})", RULE["min_max"](x)[0], labels, folds, masks, arguments)

    def against_numpy(self) -> None:
        levels, rate = self.levels(), multiply_adds_per_second()
        print(f"Microseconds per evaluation. BLAS reaches {rate / 1e9:.0f} G multiply-adds a second in f32.\n")
        headings = [heading for level in levels for heading in (level, "ratio", "floor share")]
        print_heading("Data (rows x selected)", "tuned NumPy", "f32 floor", *headings, "masks checked")
        ratios: dict[str, list[float]] = {level: [] for level in levels}
        for row in AGAINST_NUMPY:
            case = self.case(*row)
            numpy, floor = peers.tuned_numpy(case.x, case.labels, case.folds), case.pairs_times_features() / rate
            # Taking turns lets a busy spell on the machine slow both sides alike.
            theirs, runs = [], []
            for _ in range(self.rounds):
                theirs.append(peers.seconds_per_mask(numpy, case.masks, rounds=1, seconds=0.05))
                runs.append({level: case.score(level) for level in levels})
            cells = [figure(min(theirs) * 1e6), figure(floor * 1e6)]
            for level in levels:
                ours = min(run[level][0] for run in runs)
                ratios[level].append(min(theirs) / ours)
                cells += [figure(ours * 1e6), f"{min(theirs) / ours:.1f}", f"{floor / ours:.0%}"]
            print_row(case.name, *cells, str(self.verify(case, [errors for _, errors in runs[0].values()])))
        for name, summary in (("geometric mean", statistics.geometric_mean), ("least", min)):
            print_row(name, "", "", *(c for level in levels for c in ("", f"{summary(ratios[level]):.1f}", "")), "")

    def verify(self, case: Case, errors_by_level: list[list[int]]) -> int:
        """Holds all levels to each other on every mask, and to the rule on as many as are affordable."""
        if any(errors != errors_by_level[0] for errors in errors_by_level):
            sys.exit(f"{case.name}: the instruction sets disagree")
        masks = case.masks[: min(8, int(self.check / case.pairs_times_features()))]
        expected = [RULE["cross_validation_errors"](case.x, case.labels, case.folds, mask) for mask in masks]
        if errors_by_level[0][: len(masks)] != expected:
            sys.exit(f"{case.name}: swarmsift counts {errors_by_level[0][: len(masks)]} errors, the rule {expected}")
        return len(masks)

    def against_scikit_learn(self) -> None:
        level = self.levels()[0]
        print("Milliseconds per evaluation, and the peak memory of the whole process.\n")
        print_heading("Data (rows x selected)", "scikit-learn", "its fastest setting", level, "ratio", "peak MB")
        for row in AGAINST_SCIKIT_LEARN:
            case = self.case(*row)
            algorithm, theirs = fastest_scikit_learn(case)
            ours = min(case.score(level)[0] for _ in range(self.rounds))
            cells = figure(theirs * 1e3), algorithm, figure(ours * 1e3), f"{theirs / ours:.0f}"
            print_row(case.name, *cells, f"{case.peak_megabytes(level):.0f}")
        # No tree helps with noise, so this shows the memory of measuring every pair.
        random = np.random.default_rng(0)
        case = self.case_of("noise", random.random((50_000, 40)).round(4), random.integers(0, 2, 50_000), 40, 1)
        print_row(case.name, "", "", figure(case.score(level)[0] * 1e3), "", f"{case.peak_megabytes(level):.0f}")


def with_level(level: str) -> dict[str, str]:
    return {**os.environ, "SWARMSIFT_SIMD": level}


def output_of(command: list[str], level: str) -> str:
    run = subprocess.run(command, env=with_level(level), capture_output=True, text=True, check=False)
    return run.stdout if run.returncode == 0 else sys.exit(run.stderr)


def load(path: Path) -> tuple[Floats, Integers]:
    if path.suffix == ".mat":
        x, y = map(loadmat(path).get, "XY")
    elif path.suffix == ".npz":
        x, y = map(np.load(path).get, "Xy")
    else:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
        table = np.array([line.split(",") for line in lines if line.strip() and line[0] not in "%@"])
        x, y = table[:, :-1], table[:, -1]
    return x.astype(np.float64), np.unique(y.ravel(), return_inverse=True)[1]


def multiply_adds_per_second(size: int = 1536) -> float:
    a, b = np.ones((2, size, size), np.float32)
    return size**3 / peers.seconds_per_mask(lambda _: len(a @ b), [np.ones(0, np.bool_)], rounds=10)


def fastest_scikit_learn(case: Case) -> tuple[str, float]:
    """The setting that is fastest on the first mask, and its seconds per mask on all of them."""

    def seconds(algorithm: str, mask: Mask) -> float:
        start = time.process_time()
        peers.scikit_learn(case.x, case.labels, case.folds, algorithm=algorithm)(mask)
        return time.process_time() - start

    first, algorithm = min((seconds(name, case.masks[0]), name) for name in ("kd_tree", "ball_tree", "brute"))
    return algorithm, min(
        statistics.mean([first, *(seconds(algorithm, mask) for mask in case.masks[1:])]),
        statistics.mean(seconds(algorithm, mask) for mask in case.masks),
    )


def figure(value: float) -> str:
    """Three significant digits."""
    return f"{float(f'{value:.3g}'):,g}" if value < 1000 else f"{float(f'{value:.3g}'):,.0f}"


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_heading(*cells: str) -> None:
    print_row(*cells)
    print("|---" + "|--:" * (len(cells) - 1) + "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a folder with the data files somewhere below it")
    parser.add_argument("--binary", type=Path, default=REPOSITORY / "target/release/swarmsift")
    parser.add_argument("--only", choices=["numpy", "scikit-learn"], help="print just one of the two tables")
    parser.add_argument("--rounds", type=int, default=10, help="times are the best of so many (default: 10)")
    parser.add_argument(
        "--check",
        type=float,
        default=3e8,
        help="pairs times features to spend in each row on checking errors against the rule (default: 3e8)",
    )
    arguments = parser.parse_args()
    if not arguments.binary.is_file():
        sys.exit(f"there is no {arguments.binary}: run `cargo build --release`, or give --binary")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.binary.resolve(), arguments.data, Path(scratch), arguments.rounds, arguments.check)
        if arguments.only != "scikit-learn":
            bench.against_numpy()
            print()
        if arguments.only != "numpy":
            bench.against_scikit_learn()


if __name__ == "__main__":
    main()
