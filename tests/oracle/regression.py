"""Prints R², RMSE, MAE and fitness of each run of a holdout study on a continuous target, by scikit-learn.

Each algorithm's label ends with its model.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from models import Floats, Integers, standardised
from scipy.spatial.distance import cdist
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import MinMaxScaler

data, results = Path(sys.argv[1]), Path(sys.argv[2])
table = np.loadtxt(data, delimiter=",", skiprows=1)
x, y = table[:, :-1], table[:, -1]
splits = pd.read_csv(results / "splits" / data.name, dtype=str)


def predict(algorithm: str, rows: Floats, seen: Integers, train: Integers, test: Integers) -> Floats:
    """Scaling is fitted on the rows that the search has `seen`, and the model on `train`."""
    rows = MinMaxScaler().fit(rows[seen]).transform(rows)
    if not algorithm.endswith("kernel-ridge"):
        return np.asarray(KNeighborsRegressor(5).fit(rows[train], y[train]).predict(rows[test]))
    rows = standardised(rows, rows[seen])
    kernel, mean = 1 + (1 + cdist(rows, rows[train]) / np.sqrt(rows.shape[1]) / 8) ** -4, y[train].mean()
    ridge = KernelRidge(alpha=0.3, kernel="precomputed").fit(kernel[train], y[train] - mean)
    return np.asarray(mean + ridge.predict(kernel[test]))


recomputed = []
for run in pd.read_csv(results / "runs.csv", dtype=str).itertuples():
    place = splits[f"seed_{run.seed}"].to_numpy()
    seen, test = np.flatnonzero(place != "test"), np.flatnonzero(place == "test")
    rows = x[:, [int(feature) for feature in run.selected.split()]]
    validated = np.zeros(len(y))
    for fold in np.unique(place[seen]):
        inside = np.flatnonzero(place == fold)
        validated[inside] = predict(run.algorithm, rows, seen, np.setdiff1d(seen, inside), inside)
    fitness = 0.99 * min(1, 1 - r2_score(y[seen], validated[seen])) + 0.01 * rows.shape[1] / x.shape[1]
    predicted = predict(run.algorithm, rows, seen, seen, test)
    scores = [score(y[test], predicted) for score in (r2_score, root_mean_squared_error, mean_absolute_error)]
    recomputed.append([*scores, fitness])
print(json.dumps(recomputed))
