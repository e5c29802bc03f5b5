"""Times one fitness evaluation in swarmsift beside NumPy, Numba and scikit-learn, on one thread.

See docs/benchmarks.md.
"""

import os
import sys

# OpenBLAS, NumPy and Numba read these as they load.
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)
if "--avx2" in sys.argv:
    os.environ.update(OPENBLAS_CORETYPE="Haswell", NUMBA_CPU_FEATURES="-avx512f", SWARMSIFT_SIMD="avx2")
    os.environ.update(NPY_DISABLE_CPU_FEATURES="X86_V4 AVX512_ICL AVX512_SPR")
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1", VECLIB_MAXIMUM_THREADS="1")

import argparse
import json
import runpy
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import peers
from peers import Errors, Floats, Integers, Mask
from scipy.io import loadmat
from studies import print_heading, print_row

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
# Other files, from few rows to many and from few columns to many, the last sparse, for every k and distance.
SHAPES = [
    ("Zoo.csv", 8, 4096),
    ("DLBCL.mat", 2700, 512),
    ("Sonar.csv", 30, 2048),
    ("Ionosphere.csv", 3, 1024),
    ("Exactly.csv", 6, 512),
    ("COIL20.mat", 512, 4),
    ("madelon.mat", 50, 4),
    ("BASEHOCK.mat", 2400, 2),
]
NEIGHBOURS = [1, 5, 11, 17, 31, 51]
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
    targets: Floats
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

    def seconds(self, level: str, *options: str) -> float:
        """The seconds per mask with more options."""
        return float(json.loads(output_of([*self.command, *options], level))["seconds"]) / len(self.masks)

    def contenders(self, k: int = 5, distance: str = "euclidean") -> dict[str, Errors]:
        # The benchmarks that import this file do without Numba.
        import numba_peer

        matrix = {"euclidean": peers.GramMatrix, "manhattan": numba_peer.ManhattanMatrix}[distance]
        given = self.x, self.labels, self.folds, k, matrix
        return {
            "NumPy": peers.tuned_numpy(*given),
            "argpartition": peers.tuned_numpy(*given, partitions=True),
            "Numba": numba_peer.tuned_numba(*given),
        }

    def race(self, contenders: dict[str, Errors], level: str, rounds: int, *options: str) -> tuple[str, float, float]:
        """The fastest peer, its seconds per mask, and swarmsift's. Each is the best of its rounds."""
        theirs, ours = dict.fromkeys(contenders, float("inf")), float("inf")
        for peer in contenders.values():
            peer(self.masks[0])  # compiles, and touches its memory
        # Taking turns lets a busy spell on the machine slow all sides alike. A peer that is far behind drops out.
        for done in range(rounds):
            for name, peer in contenders.items():
                if done == 0 or theirs[name] < 2 * min(theirs.values()):
                    theirs[name] = min(
                        theirs[name], peers.seconds_per_mask(peer, self.masks, 1, min(0.05, 0.01 * rounds))
                    )
            ours = min(ours, self.seconds(level, *options))
        return min(theirs, key=theirs.__getitem__), min(theirs.values()), ours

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

    def level(self) -> str:
        """The instruction set to time."""
        return os.environ.get("SWARMSIFT_SIMD") or self.levels()[0]

    def case(self, file: str, selected: int, count: int, noise: float = 0.0) -> Case:
        path = next(self.data.rglob(file), None) or sys.exit(f"there is no {file} below {self.data}")
        return self.case_of(path.stem.removeprefix("32_"), *load(path), selected, count, noise)

    def case_of(self, name: str, x: Floats, labels: Integers, selected: int, count: int, noise: float = 0.0) -> Case:
        random, (rows, features) = np.random.default_rng(0), x.shape
        shuffled, folds = random.permutation(rows), np.empty(rows, np.intp)
        folds[shuffled[np.argsort(labels[shuffled], kind="stable")]] = np.arange(rows) % FOLDS
        masks = [random.permutation(features) < selected for _ in range(count)]
        targets = labels + noise * random.random(rows)

        table, mask_file, fold_file = (self.scratch / file for file in ("table.csv", "masks", "folds"))
        header = ",".join([*(f"x{feature}" for feature in range(features)), "class"])
        np.savetxt(table, np.column_stack([x, targets]), "%.17g", ",", header=header, comments="")
        mask_file.write_bytes(b"\n".join((mask.astype(np.uint8) + ord("0")).tobytes() for mask in masks))
        np.savetxt(fold_file, folds, "%d")
        command = [self.binary, "score", table, "--label", "class", "--masks", mask_file, "--fold-file", fold_file]
        arguments = [*map(str, command), "--threads", "1", "--json"]
        return Case(
            f"{name} ({rows:,} x {selected:,})", RULE["min_max"](x)[0], labels, targets, folds, masks, arguments
        )

    def against_peers(self) -> None:
        level, rate = self.level(), multiply_adds_per_second()
        print(f"Microseconds per evaluation. BLAS reaches {rate / 1e9:.0f} G multiply-adds a second in f32.\n")
        headings = "faster peer", "its time", "f32 floor", level, "floor share", "masks checked", "ratio"
        print_heading("Data (rows x selected)", *headings)
        ratios = []
        for row in AGAINST_NUMPY:
            case = self.case(*row)
            floor = case.pairs_times_features() / rate
            peer, theirs, ours = case.race(case.contenders(), level, self.rounds)
            checked = self.verify(case, [case.score(each)[1] for each in self.levels()])
            ratios.append(theirs / ours)
            times = (figure(seconds * 1e6) for seconds in (theirs, floor, ours))
            print_row(case.name, peer, *times, f"{floor / ours:.0%}", str(checked), f"{ratios[-1]:.1f}")
        print_summary(ratios, len(headings))

    def any_k_and_shape(self) -> None:
        level, ratios = self.level(), []
        print(f"How many times as fast as the fastest peer, with {level}.\n")
        print_heading("Data (rows x selected)", "distance", *(f"k = {k}" for k in NEIGHBOURS))
        for row in SHAPES:
            case = self.case(*row)
            for distance in ("euclidean", "manhattan"):
                for k in NEIGHBOURS:
                    options = "--k", str(k), "--distance", distance
                    _, theirs, ours = case.race(case.contenders(k, distance), level, -(-self.rounds // 4), *options)
                    ratios.append(theirs / ours)
                print_row(case.name, distance, *(f"{ratio:.1f}" for ratio in ratios[-len(NEIGHBOURS) :]))
        print_summary(ratios, len(NEIGHBOURS) + 1)

    def regression(self) -> None:
        level, ratios = self.level(), []
        print("Microseconds per evaluation of KNN regression. The target is the class's number plus noise.\n")
        print_heading("Data (rows x selected)", "tuned NumPy", level, "ratio")
        for row in AGAINST_NUMPY:
            case = self.case(*row, noise=1.0)
            numpy = peers.tuned_numpy_regression(case.x, case.targets, case.folds)
            _, theirs, ours = case.race({"NumPy": numpy}, level, self.rounds, "--task", "regression")
            ratios.append(theirs / ours)
            print_row(case.name, figure(theirs * 1e6), figure(ours * 1e6), f"{ratios[-1]:.1f}")
        print_summary(ratios, 3)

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
        level = self.level()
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


def print_summary(ratios: list[float], columns: int) -> None:
    for name, summary in (("geometric mean", statistics.geometric_mean), ("least", min)):
        print_row(name, *[""] * (columns - 1), f"{summary(ratios):.1f}")


TABLES = {
    "peers": Bench.against_peers,
    "any-k": Bench.any_k_and_shape,
    "regression": Bench.regression,
    "scikit-learn": Bench.against_scikit_learn,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--data", type=Path, required=True, help="a folder with the data files somewhere below it")
    parser.add_argument("--binary", type=Path, default=REPOSITORY / "target/release/swarmsift")
    parser.add_argument("--only", choices=TABLES, help="print just one of the tables")
    parser.add_argument("--avx2", action="store_true", help="keep swarmsift and the peers from using AVX-512")
    parser.add_argument(
        "--rounds",
        type=int,
        default=10,
        help="times are the best of so many, in any-k of a quarter as many (default: 10)",
    )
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
        for name in [arguments.only] if arguments.only else TABLES:
            TABLES[name](bench)
            print()


if __name__ == "__main__":
    main()
