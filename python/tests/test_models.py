"""Naive Bayes, LDA and kernel ridge misclassify as many rows as scikit-learn does."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.naive_bayes import CategoricalNB

import swarmsift

ORACLE = runpy.run_path(str(Path(__file__).parents[2] / "tests/oracle/models.py"))
ROWS = 60


def table(features):
    return make_classification(ROWS, features, n_informative=4, n_classes=3, weights=[0.5, 0.3], random_state=1)


def errors(X, y, folds, **settings):
    return round(swarmsift.Fitness(X, y, folds=folds, alpha=1, **settings)(np.ones(X.shape[1])) * len(y))


@pytest.mark.parametrize("model", ["naive-bayes", "lda", "kernel-ridge"])
@pytest.mark.parametrize("features", [8, 80])
@pytest.mark.parametrize("count", [5, 23, ROWS])
def test_errors_are_those_of_scikit_learn(model, features, count):
    (X, y), folds = table(features), np.arange(ROWS) % count
    expected = ORACLE["cross_validation_errors"](model, X, y, folds)
    assert 0 < expected == errors(X, y, "loo" if count == ROWS else folds, model=model)


def test_naive_bayes_counts_categories():
    (X, y), folds = table(8), np.arange(ROWS) % 5
    codes = np.digitize(X, [-0.5, 0.5])
    predicted = cross_val_predict(CategoricalNB(), codes, y, cv=PredefinedSplit(folds))
    frame = pd.DataFrame(np.array(["low", "middle", "high"])[codes], columns=list("abcdefgh"))
    assert errors(frame, y, folds, model="naive-bayes") == (predicted != y).sum()


def test_leave_one_out_leaves_a_whole_group_out():
    (X, y), groups = table(8), np.arange(ROWS) // 3
    assert errors(X, y, "loo", groups=groups, model="lda") == errors(X, y, groups, model="lda")


def test_mistakes_are_named():
    X, y = table(8)
    with pytest.raises(ValueError, match="`k` is only for the model `knn`"):
        swarmsift.Fitness(X, y, k=3, model="lda")
    with pytest.raises(ValueError, match="did you mean `naive-bayes`"):
        swarmsift.Fitness(X, y, model="naive_bayes")
    with pytest.raises(ValueError, match="at most 2,000 training rows, and here there are 2,400"):
        swarmsift.Fitness(np.tile(X, (40, 1)), np.tile(y, 40), model="kernel-ridge")
