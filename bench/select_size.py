#!/usr/bin/env python3
"""The time and memory of `swarmsift select` on a tall table and on a wide one, for classes and for a continuous target.

    python bench/select_size.py --program target/release/swarmsift

Ten features tell the target, two of them only together. The classes are that target cut at its median.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.io import savemat

TASKS = ["classification", "regression"]


def write_table(path: Path, rows: int, features: int, task: str) -> None:
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, features))
    y = x[:, :8] @ np.linspace(1, 0.3, 8) + 2 * x[:, 8] * x[:, 9] + random.normal(size=rows)
    savemat(path, {"X": x, "Y": (y if task == "regression" else 1.0 * (y > np.median(y)))[:, None]})


def measure(command: list[str]) -> str:
    """A table row's cells for one run of the command."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout is not None
        result = json.load(process.stdout)
        usage = os.wait4(process.pid, 0)[2]
    seconds, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    score = result.get("r2", result.get("accuracy"))
    return f"{seconds:.1f} | {cpu:.1f} | {usage.ru_maxrss // 1024} | {len(result['selected'])} | {score:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--program", default="target/release/swarmsift")
    parser.add_argument("--shapes", nargs="+", default=["200000x100", "500x50000"], metavar="ROWSxFEATURES")
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=TASKS)
    parser.add_argument("--threads", default="2")
    options = parser.parse_args()
    print(
        "| Table | Task | Seconds | CPU seconds | Peak MB | Selected | Accuracy or R² |\n|---|---|--:|--:|--:|--:|--:|"
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.mat"
        for shape in options.shapes:
            rows, features = map(int, shape.split("x"))
            for task in options.tasks:
                write_table(path, rows, features, task)
                command = [options.program, "select", str(path), "--task", task, "--threads", options.threads, "--json"]
                print(f"| {rows:,} x {features:,} | {task} | {measure(command)} |", flush=True)


if __name__ == "__main__":
    main()
