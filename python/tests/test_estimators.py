import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

from swarmsift import SiftClassifier, SiftRegressor, SiftSelector

# scikit-learn runs these on its own estimators, beyond `check_estimator`.
FURTHER_CHECKS = [
    "check_dataframe_column_names_consistency",
    "check_get_feature_names_out_error",
    "check_global_output_transform_pandas",
    "check_set_output_transform",
    "check_set_output_transform_pandas",
    "check_transformer_get_feature_names_out",
    "check_transformer_get_feature_names_out_pandas",
]


@pytest.mark.filterwarnings("ignore:X (does not have valid|has) feature names")
@pytest.mark.parametrize(
    "estimator", [SiftSelector(), SiftClassifier(), SiftRegressor(), SiftSelector("gwo", evaluations=100)], ids=repr
)
def test_scikit_learns_checks_pass(estimator):
    estimator_checks.check_estimator(estimator)
    for check in FURTHER_CHECKS:
        getattr(estimator_checks, check)(type(estimator).__name__, estimator)


def test_a_pipeline_is_tuned_in_two_processes(wine):
    pipeline = make_pipeline(SiftSelector(), StandardScaler(), LogisticRegression()).set_output(transform="pandas")
    search = GridSearchCV(pipeline, {"siftselector__max_features": [1, 4]}, cv=3, n_jobs=2, error_score="raise")
    best = pickle.loads(pickle.dumps(search.fit(*wine).best_estimator_))
    assert search.best_params_ == {"siftselector__max_features": 4} and search.best_score_ > 0.85
    assert list(best[:-1].transform(wine[0]).columns) == list(wine[0].columns[best[0].get_support()])


def test_every_algorithm_selects_what_its_classifier_does(wine, command):
    names = [algorithm["name"] for algorithm in command("algorithms")]
    assert len(names) > 30
    for name in names:
        settings = {"algorithm": name, "evaluations": 200, "model": "linear"}
        support = SiftSelector(**settings).fit(*wine).get_support()
        assert support.any() and list(support) == list(SiftClassifier(**settings).fit(*wine).get_support()), name


def test_it_selects_what_the_command_does(wine, wine_file, command):
    for algorithm, model, seed in [("sift", "auto", 4), ("sift", "knn", 1), ("gwo", "linear", 4), ("ecapsa", "knn", 0)]:
        selector = SiftSelector(algorithm, max_features=5, model=model, random_state=seed).fit(*wine)
        options = ["--algorithm", algorithm, "--max-features", 5, "--model", model, "--seed", seed, "--repeats", 1]
        assert list(selector.get_feature_names_out()) == command("select", wine_file, *options)["selected"]


def test_categories_and_gaps_are_selected_and_predicted(clinic):
    X, y = clinic
    classifier = SiftClassifier(max_features=2).set_output(transform="pandas").fit(X[:100], y[:100])
    pd.testing.assert_frame_equal(classifier.transform(X), X[["dose", "ward"]])
    assert SiftSelector(max_features=2).fit_transform(X, y).shape == (150, 2)
    assert list(classifier.classes_) == ["ill", "well"] and classifier.score(X[100:], y[100:]) > 0.85
    probabilities = classifier.predict_proba(X)
    assert np.array_equal(pickle.loads(pickle.dumps(classifier)).predict_proba(X), probabilities)
    assert np.array_equal(classifier.predict_proba(X[2:3].astype(object)), probabilities[2:3])
    assert classifier.predict(X[:1].assign(ward="new wing", dose=5.0)) == ["ill"]


@pytest.mark.parametrize(
    "names", [["10", "9", "100"], [2**62 + 1, -3, 2**62], [3.0, 1.0, 2.0], ["a", "A", "NA"], [" x", "é", "'y'"]]
)
def test_classes_keep_their_values_and_their_columns(names, wine):
    X, y = wine[0], np.array(names)[np.unique(wine[1], return_inverse=True)[1]]
    classifier = SiftClassifier(max_features=4).fit(X, y)
    assert np.array_equal(classifier.classes_, np.unique(y)) and classifier.predict(X).dtype == y.dtype
    assert np.mean(classifier.classes_[classifier.predict_proba(X).argmax(1)] == y) > 0.9
    assert np.mean(classifier.predict(X) == y) > 0.9


@pytest.mark.parametrize("names", [["class", "b", "c"], [" a", "a ", "A"], ["", "col0", "group"], [7, 0, 1]])
def test_column_names_never_move_the_selection(names):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(80, 3)), columns=names)
    for position in range(3):
        y = X.iloc[:, position].to_numpy() > 0
        classifier = SiftClassifier(max_features=1).fit(X, y)
        assert list(classifier.get_support(indices=True)) == [position] and classifier.score(X, y) > 0.9


def test_groups_keep_a_subjects_fingerprint_from_being_selected():
    random, groups = np.random.default_rng(0), np.repeat(np.arange(30), 6)
    y = groups % 2
    X = np.column_stack([random.random(30)[groups] + random.normal(0, 1e-4, 180), y + random.normal(0, 0.5, 180)])
    selector = SiftSelector("sfs", max_features=1, split="random")
    assert list(clone(selector).fit(X, y).get_support()) == [True, False]
    assert list(clone(selector).fit(X, y, groups=groups).get_support()) == [False, True]
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(selector.set_fit_request(groups=True), LogisticRegression())
        folds = cross_validate(pipeline, X, y, cv=GroupKFold(3), params={"groups": groups}, return_estimator=True)
    assert all(fitted[0].get_support()[1] for fitted in folds["estimator"])


def test_features_are_kept_by_name_or_position(wine):
    X, y = wine
    for features, keep in [(X, [X.columns[2]]), (X, np.array([2])), (X.to_numpy(), [2])]:
        support = SiftSelector(exact_features=2, keep=keep).fit(features, y).get_support()
        assert support[2] and support.sum() == 2


def test_a_threshold_applies_to_the_positive_class(clinic):
    X, y = clinic[0], clinic[1] == "ill"
    classifier = SiftClassifier(positive=True, threshold=0.1).fit(X, y)
    assert np.array_equal(classifier.predict(X), classifier.predict_proba(X)[:, 1] >= 0.1)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"algorithm": "gow"}, "gwo"),
        ({"max_features": 0}, "`max_features`"),
        ({"max_features": 2.5}, "`max_features`"),
        ({"max_features": 2, "exact_features": 2}, "`max_features` or `exact_features`"),
        ({"keep": [13]}, "no feature 13"),
        ({"keep": ["alcohl"]}, "alcohol"),
        ({"model": "svm"}, "model"),
        ({"algorithm": "gwo", "evaluations": 0}, "evaluation"),
        ({"random_state": -1}, "`random_state`"),
        ({"random_state": 2**32}, "`random_state`"),
    ],
)
def test_a_bad_parameter_is_named(settings, cause, wine):
    with pytest.raises(ValueError, match=cause):
        SiftSelector(**settings).fit(*wine)


def test_a_classifier_refuses_a_continuous_target(wine):
    with pytest.raises(ValueError, match="Unknown label type"):
        SiftClassifier().fit(wine[0], wine[0]["alcohol"])


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize("fitted_type", [bool, int])
def test_false_and_true_predict_as_zero_and_one(fitted_type):
    X = pd.DataFrame(np.random.default_rng(0).random((40, 3)) > 0.5, columns=["a", "b", "c"])
    classifier = SiftClassifier(max_features=1).fit(X.astype(fitted_type), X["b"])
    for rows in (X, X.astype(int), X.to_numpy(), X.to_numpy(float)):
        assert classifier.score(rows, X["b"]) == 1
    for rows in (X, X.astype(int)):
        assert list(classifier.model_.predict(rows)) == list(X["b"])


def test_a_classifier_warns_of_unknown_categories():
    X = pd.DataFrame({"smokes": ["yes", "no"] * 20, "age": np.random.default_rng(0).random(40)})
    classifier = SiftClassifier(max_features=1).fit(X, [1, 0] * 20)
    with pytest.warns(UserWarning, match="`smokes` has values that the model never saw: `maybe`"):
        classifier.predict(X.assign(smokes="maybe"))
