"""Times the papers' studies with two builds of swarmsift side by side, in CPU time of the whole command (Linux).

    swarmsift datasets fetch
    python bench/two_builds.py old/swarmsift target/release/swarmsift

The builds take turns, so that a busy spell on the machine slows both alike.
"""

import argparse
import sys
from pathlib import Path

import tomllib
from studies import Failed, Study, print_heading, print_row, run_study

PAPERS = Path(__file__).resolve().parent.parent / "examples/papers"
STUDIES = ["ali-choash", "ali-choash-holdout", "ecapsa-holdout"]


def compare(name: str, study: Study, arguments: argparse.Namespace) -> None:
    binaries = [arguments.old.resolve(), arguments.new.resolve()]
    rounds = [[run_study(binary, study, arguments.threads) for binary in binaries] for _ in range(arguments.rounds)]
    old, new = (min(tries) for tries in zip(*rounds, strict=True))
    times = f"{old.seconds:.2f}", f"{new.seconds:.2f}", f"{old.seconds / new.seconds:.2f}"
    print_row(name, str(study["protocol"]), *times, f"{old.megabytes:.0f} / {new.megabytes:.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("old", type=Path)
    parser.add_argument("new", type=Path)
    choices = sorted(file.stem for file in PAPERS.glob("*.toml"))
    parser.add_argument("--studies", nargs="+", choices=choices, default=STUDIES)
    parser.add_argument("--seeds", type=int, default=2, help="in place of each study's own (default: 2)")
    parser.add_argument("--rounds", type=int, default=1, help="the least time is reported (default: 1)")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--by", choices=["datasets", "algorithms"], help="time each of these as a study of its own")
    arguments = parser.parse_args()
    if min(arguments.seeds, arguments.rounds, arguments.threads) < 1:
        parser.error("--seeds, --rounds and --threads must be at least 1")

    print_heading("Study", "Protocol", "Old, s", "New, s", "Old / new", "Peak MB, old / new")
    try:
        for name in arguments.studies:
            study = {"protocol": "holdout", **tomllib.loads((PAPERS / f"{name}.toml").read_text(encoding="utf-8"))}
            study["seeds"] = arguments.seeds
            if arguments.by is None:
                compare(name, study, arguments)
                continue
            study.pop("control", None)
            for entry in study[arguments.by]:
                compare(f"{name}: {entry.get('label', entry['name'])}", study | {arguments.by: [entry]}, arguments)
    except Failed as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
