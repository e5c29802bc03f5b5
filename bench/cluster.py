"""Measures how swarmsift scales over threads and workers, with real processes on this machine's loopback (Linux).

Build with `cargo build --release --bins --examples`, since the part `capacity` runs an example too.
"""

import argparse
import asyncio
import csv
import json
import os
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import tomllib

Process = subprocess.Popen[bytes]
ROOT = Path(__file__).resolve().parent.parent


def cpu_seconds(process: Process) -> float:
    """Reads the clock that `clock_getcpuclockid` gives on Linux, which is far finer than the ticks in /proc."""
    return time.clock_gettime(~process.pid << 3 | 2)


def peak_megabytes(process: Process) -> float:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return next(int(line.split()[1]) for line in status.splitlines() if line.startswith("VmHWM")) / 1024


def delaying_relay(target: str, one_way: float) -> str:
    """Starts a relay that holds every byte for `one_way` seconds, and returns its address."""
    loop = asyncio.new_event_loop()

    async def forward(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
        try:
            while data := await source.read(1 << 20):
                loop.call_later(one_way, sink.write, data)
        except ConnectionError:
            pass

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        far_reader, far_writer = await asyncio.open_connection(*target.rsplit(":", 1))
        await asyncio.gather(forward(reader, far_writer), forward(far_reader, writer))

    server = loop.run_until_complete(asyncio.start_server(serve, "127.0.0.1", 0))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return f"127.0.0.1:{server.sockets[0].getsockname()[1]}"


@dataclass
class Measured:
    seconds: float
    runs_csv: bytes
    times_csv: str
    worker_cpu: float = 0.0
    worker_megabytes: float = 0.0
    coordinator_cpu: float = 0.0
    coordinator_megabytes: float = 0.0
    warm_up_cpu: float = 0.0


@dataclass
class Bench:
    binary: Path
    data: Path
    repeats: int

    def study(self, files: list[str | Path], algorithms: list[str], seeds: int, budget: str) -> str:
        paths = [file if isinstance(file, Path) else next(self.data.rglob(file)) for file in files]
        datasets = "".join(f"[[datasets]]\npath = {json.dumps(str(path))}\n" for path in paths)
        entries = "".join(f"[[algorithms]]\nname = '{name}'\n" for name in algorithms)
        return f"seeds = {seeds}\nbudget.{budget}\n{datasets}{entries}"

    def sweep(self, seeds: int = 15) -> str:
        files: list[str | Path] = ["colon.mat", "Leukemia_3.mat", "BreastEW.csv"]
        return self.study(files, ["gwo", "ali-choash", "ecapsa"], seeds, "iterations = 100")

    def heavy_run(self) -> str:
        return self.study(["Isolet.mat"], ["gwo"], 1, "iterations = 500")

    @contextmanager
    def scratch(self, study: str) -> Iterator[tuple[Path, Callable[[str], Process]]]:
        """A folder holding the study, and a way to start commands in it that are ended on leaving."""
        started: list[Process] = []
        with tempfile.TemporaryDirectory() as name, open(Path(name, "log"), "wb") as log:
            Path(name, "study.toml").write_text(study)
            variables = os.environ | {"SWARMSIFT_ACCESS": "state/access.json"}

            def start(line: str) -> Process:
                command = [str(self.binary), *line.split()]
                started.append(subprocess.Popen(command, cwd=name, env=variables, stdout=log, stderr=log))
                return started[-1]

            try:
                yield Path(name), start
            finally:
                for process in started:
                    process.kill()
                    process.wait()

    def local(self, study: str, threads: int) -> Measured:
        with self.scratch(study) as (folder, start):
            return timed(folder, lambda: start(f"run study.toml --out results --threads {threads}"))

    def twins(self, study: str) -> Measured:
        """Two separate one-thread processes doing the whole study at once: the most that this machine's cores give."""
        with ThreadPoolExecutor() as pool:
            return max(pool.map(self.local, [study] * 2, [1, 1]), key=lambda measured: measured.seconds)

    def cluster(
        self, study: str, workers: int, dispatch: str = "auto", round_trip: float | None = None, warm_up: str = ""
    ) -> Measured:
        """`warm_up` is a study to run first, which leaves its datasets on the coordinator and the workers."""
        with self.scratch(study) as (folder, start):
            coordinator = start(f"coordinator --state state --listen 127.0.0.1:0 --dispatch {dispatch}")
            start("health --wait 30s").wait()
            address = json.loads((folder / "state/access.json").read_text())["address"]
            if round_trip is not None:
                address = delaying_relay(address, round_trip / 2)
            fleet = [start(f"worker --threads 1 --connect {address}") for _ in range(workers)]
            while (folder / "log").read_text().count("joined the coordinator") < workers:
                time.sleep(0.05)

            def used() -> tuple[float, float]:
                return sum(map(cpu_seconds, fleet)), cpu_seconds(coordinator)

            at_start = used()
            if warm_up:
                (folder / "warm-up.toml").write_text(warm_up)
                start("submit warm-up.toml --wait --out warm-up").wait()
            before = used()
            measured = timed(folder, lambda: start("submit study.toml --wait --out results"))
            measured.worker_cpu, measured.coordinator_cpu = (now - then for now, then in zip(used(), before))
            measured.worker_megabytes = sum(map(peak_megabytes, fleet))
            measured.coordinator_megabytes = peak_megabytes(coordinator)
            measured.warm_up_cpu = before[1] - at_start[1]
            return measured

    def fastest(self, *ways: Callable[[], Measured]) -> list[Measured]:
        """Takes the ways in turn, `repeats` times over, and checks that all give the same bytes."""
        rounds = [[way() for way in ways] for _ in range(self.repeats)]
        if len({measured.runs_csv for round in rounds for measured in round}) != 1:
            raise SystemExit("runs.csv differs between ways of running one study")
        return [min(tries, key=lambda measured: measured.seconds) for tries in zip(*rounds)]


def timed(folder: Path, start: Callable[[], Process]) -> Measured:
    began = time.perf_counter()
    if start().wait() != 0:
        raise SystemExit((folder / "log").read_text())
    seconds, results = time.perf_counter() - began, folder / "results"
    return Measured(seconds, (results / "runs.csv").read_bytes(), (results / "times.csv").read_text())


def scaling(bench: Bench, study: str) -> None:
    one, twins, two, near, far = bench.fastest(
        lambda: bench.local(study, 1),
        lambda: bench.twins(study),
        lambda: bench.local(study, 2),
        lambda: bench.cluster(study, 1),
        lambda: bench.cluster(study, 2),
    )
    print(f"  two separate processes: {2 * one.seconds / twins.seconds:.2f} times the throughput of one")
    print(f"  threads: one {one.seconds:.2f} s, two {two.seconds:.2f} s: {one.seconds / two.seconds:.2f} times")
    print(f"  workers: one {near.seconds:.2f} s, two {far.seconds:.2f} s: {near.seconds / far.seconds:.2f} times")
    print(f"  two workers take {far.seconds / two.seconds - 1:+.1%} against two threads")
    print(f"  the two workers were busy for {far.worker_cpu / 2 / far.seconds:.0%} of the time")


def print_load(title: str, run: Measured) -> None:
    times = f"workers {run.worker_cpu:.2f} CPU-s, coordinator {run.coordinator_cpu:.3f} CPU-s"
    print(f"  {title}: {times}: {run.worker_cpu / run.coordinator_cpu:.1f} to 1")


def coordinator_load(bench: Bench) -> None:
    for dispatch in ["auto", "masks"]:
        [run] = bench.fastest(partial(bench.cluster, bench.sweep(seeds=30), 2, dispatch))
        print_load(f"--dispatch {dispatch}", run)


def short_runs(bench: Bench) -> None:
    study = bench.study(["Wine.csv", "Zoo.csv"], ["gwo", "ali-choash", "ecapsa"], 1000, "iterations = 100")
    [run] = bench.fastest(partial(bench.cluster, study, 2))
    print_load("6,000 runs on Wine and Zoo", run)


def capacity(bench: Bench) -> None:
    """Measures what a run of a paper's study costs here, and gives that to the scheduler in virtual time."""
    paper = tomllib.loads((ROOT / "examples/papers/ali-choash.toml").read_text())
    found = {path.stem: path for suffix in ["csv", "mat"] for path in bench.data.rglob(f"*.{suffix}")}
    files: list[str | Path] = [found[dataset["name"]] for dataset in paper["datasets"]]
    names = [algorithm["name"] for algorithm in paper["algorithms"]]
    study = f"protocol = '{paper['protocol']}'\n" + bench.study(files, names, 10, "iterations = 100")
    run = bench.cluster(study, 2, warm_up=bench.study(files, names, 2, "iterations = 1"))
    cells: dict[tuple[str, str], list[float]] = {}
    for row in csv.DictReader(run.times_csv.splitlines()):
        cells.setdefault((row["dataset"], row["algorithm"]), []).append(float(row["seconds"]))
    runs = sum(map(len, cells.values()))
    print(f"  taking in the datasets and sending them to 2 workers: {run.warm_up_cpu:.2f} CPU-s, once")
    print_load(f"then {runs:,} runs", run)
    print(f"  a run takes a worker {run.worker_cpu / runs * 1e3:.1f} ms", end=" ")
    print(f"and the coordinator {run.coordinator_cpu / runs * 1e6:.0f} µs", flush=True)
    times = [run.coordinator_cpu / runs, *map(statistics.mean, cells.values())]
    subprocess.run([bench.binary.parent / "examples/capacity", *map(str, times)], check=True)


def latency(bench: Bench) -> None:
    direct, delayed = bench.fastest(
        lambda: bench.cluster(bench.sweep(), 2), lambda: bench.cluster(bench.sweep(), 2, round_trip=0.02)
    )
    kept = direct.seconds / delayed.seconds
    print(f"  direct {direct.seconds:.2f} s, with 20 ms added {delayed.seconds:.2f} s: {kept:.1%} of the throughput")


def many_runs(bench: Bench) -> None:
    run = bench.cluster(bench.study(["Wine.csv"], ["gwo", "choa"], 50_000, "iterations = 5"), 64)
    runs = run.runs_csv.count(b"\n") - 1
    print(f"  {runs} runs on 64 workers in {run.seconds:.1f} s; coordinator's peak {run.coordinator_megabytes:.0f} MB")


def large_dataset(bench: Bench) -> None:
    with tempfile.TemporaryDirectory() as folder:
        file, random = Path(folder, "large.npz"), np.random.default_rng(0)
        np.savez(file, X=random.random((2_000, 62_500)), y=np.arange(2_000) % 2)
        run = bench.cluster(bench.study([file], ["sparse-random"], 2, "evaluations = 10"), 2, "runs")
    print(f"  1 GB to 2 workers, and a run on each, in {run.seconds:.1f} s")
    print(f"  coordinator's peak {run.coordinator_megabytes:.0f} MB")


PARTS: dict[str, Callable[[Bench], None]] = {
    "sweep": lambda bench: scaling(bench, bench.sweep()),
    "heavy-run": lambda bench: scaling(bench, bench.heavy_run()),
    "coordinator-load": coordinator_load,
    "short-runs": short_runs,
    "capacity": capacity,
    "latency": latency,
    "many-runs": many_runs,
    "large-dataset": large_dataset,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=Path("target/release/swarmsift"))
    parser.add_argument("--data", type=Path, required=True, help="a folder with the benchmark sets below it")
    parser.add_argument("--repeats", type=int, default=3, help="the fastest is reported")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    arguments = parser.parse_args()
    bench = Bench(arguments.binary.resolve(), arguments.data.resolve(), arguments.repeats)
    for part in arguments.only:
        print(part, flush=True)
        PARTS[part](bench)


if __name__ == "__main__":
    main()
