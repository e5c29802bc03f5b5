"""Compares swarmsift with mafese, sklearn-genetic-opt and scikit-learn's selectors, on one thread.

Each tool chooses features from the same scaled 70% of the rows. Five nearest neighbours then classify the other 30%.
See docs/benchmarks.md.
"""

# This comes first because it sets up OpenBLAS, which NumPy loads.
from kernel import figure, load

# isort: split

import argparse
import random
import statistics
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
from mafese import MhaSelector
from peers import Floats, Integers, Mask
from sklearn.feature_selection import RFE, SelectKBest, SequentialFeatureSelector
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import MinMaxScaler
from sklearn_genetic import GAFeatureSelectionCV
from studies import print_heading, print_row

import swarmsift

FILES = ["Wine.csv", "BreastEW.csv", "Sonar.csv", "colon.mat"]
POPULATION, ITERATIONS, ALPHA = 10, 30, 0.99
PANEL_SIZE = 5
# Forward selection cross-validates every feature at every step, which takes minutes on wider data.
MAX_FORWARD_FEATURES = 200

Selector = Callable[[Floats, Integers, int], Mask | None]


def swarm(algorithm: str) -> Selector:
    def choose(x: Floats, y: Integers, seed: int) -> Mask:
        study = {
            "seeds": [seed],
            "protocol": "cv-only",
            "budget": {"evaluations": POPULATION * (ITERATIONS + 1)},
            "datasets": [{"X": x, "y": y}],
            "algorithms": [{"name": algorithm, "population": POPULATION}],
        }
        selected = swarmsift.run(study, threads=1, progress=False).runs["selected"].iloc[0]
        return np.isin(np.arange(x.shape[1]), selected)

    return choose


def mafese_gwo(x: Floats, y: Integers, seed: int) -> Mask:
    budget = {"epoch": ITERATIONS, "pop_size": POPULATION}
    selector = MhaSelector(optimizer="OriginalGWO", optimizer_paras=budget, seed=seed, verbose=False)
    # It stops if its validation rows lack a class, as its default share of 0.2 may on small data.
    selector.fit(x, y, test_size=0.3, fit_weights=(ALPHA, 1 - ALPHA))
    return np.asarray(selector.selected_feature_masks)


def genetic_opt(x: Floats, y: Integers, seed: int) -> Mask:
    random.seed(seed)
    np.random.seed(seed)
    # Each generation has twice as many children as the population has members.
    selector = GAFeatureSelectionCV(
        KNeighborsClassifier(), cv=5, population_size=POPULATION, generations=ITERATIONS // 2, verbose=False
    )
    return np.asarray(selector.fit(x, y).support_)


def sift(x: Floats, y: Integers, seed: int) -> Mask:
    return np.asarray(swarmsift.SiftSelector(max_features=PANEL_SIZE, random_state=seed).fit(x, y).get_support())


def k_best(x: Floats, y: Integers, _seed: int) -> Mask:
    return np.asarray(SelectKBest(k=PANEL_SIZE).fit(x, y).get_support())


def recursive_elimination(x: Floats, y: Integers, _seed: int) -> Mask:
    selector = RFE(LogisticRegression(max_iter=1000), n_features_to_select=PANEL_SIZE, step=0.1)
    return np.asarray(selector.fit(x, y).get_support())


def forward_selection(x: Floats, y: Integers, _seed: int) -> Mask | None:
    if x.shape[1] > MAX_FORWARD_FEATURES:
        return None
    selector = SequentialFeatureSelector(KNeighborsClassifier(), n_features_to_select=PANEL_SIZE)
    return np.asarray(selector.fit(x, y).get_support())


TOOLS: dict[str, Selector] = {
    "All features": lambda x, _y, _seed: np.ones(x.shape[1], np.bool_),
    "swarmsift `gwo`": swarm("gwo"),
    "mafese `OriginalGWO`": mafese_gwo,
    "swarmsift `ga`": swarm("ga"),
    "sklearn-genetic-opt": genetic_opt,
    "swarmsift `SiftSelector`": sift,
    "scikit-learn `SelectKBest`": k_best,
    "scikit-learn `RFE`": recursive_elimination,
    "scikit-learn `SequentialFeatureSelector`": forward_selection,
}


def measure(choose: Selector, x: Floats, y: Integers, seeds: int) -> str:
    """The means of held-out accuracy, of the number of features and of CPU time, as a table's cell."""
    trials = []
    for seed in range(seeds):
        train, test, train_y, test_y = train_test_split(x, y, test_size=0.3, stratify=y, random_state=seed)
        scaler = MinMaxScaler().fit(train)
        train, test = scaler.transform(train), scaler.transform(test)
        start = time.process_time()
        mask = choose(train, train_y, seed)
        seconds = time.process_time() - start
        if mask is None:
            return "not run"
        accuracy = KNeighborsClassifier().fit(train[:, mask], train_y).score(test[:, mask], test_y)
        trials.append((accuracy, float(mask.sum()), seconds))
    accuracy, size, seconds = map(statistics.mean, zip(*trials, strict=True))
    return f"{100 * accuracy:.1f}%, {figure(size)}, {seconds * 1e3:,.0f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a folder with the data files somewhere below it")
    parser.add_argument("--seeds", type=int, default=5, help="the number of splits (default: 5)")
    arguments = parser.parse_args()
    folder = arguments.data.resolve()
    paths = [next(folder.rglob(file), None) or sys.exit(f"there is no {file} below {folder}") for file in FILES]
    datasets = [load(path) for path in paths]

    warnings.simplefilter("ignore")
    print_heading("Tool", *(path.stem for path in paths))
    for name, choose in TOOLS.items():
        print_row(name, *(measure(choose, x, y, arguments.seeds) for x, y in datasets))


if __name__ == "__main__":
    main()
