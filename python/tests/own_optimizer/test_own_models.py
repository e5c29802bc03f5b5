"""An estimator in Python as the fitness and as a judge."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC

import swarmsift

ACCESS = "--access state/access.json"

# Naive Bayes that draws from every generator, and has a helper of the same name as the optimizer's.
NOISY = """
    import random
    import numpy as np
    from sklearn.naive_bayes import GaussianNB
    import helper
    class Noisy(GaussianNB):
        def fit(self, X, y):
            import helper as again
            assert again is helper and helper.OWNER == "model"
            random.random(), np.random.rand(), np.random.default_rng()
            return super().fit(X, y)
"""
WALK = """
    import random
    import numpy as np
    def optimize(fitness, lb, ub, dim, population, iterations):
        while True:
            import helper
            assert helper.OWNER == "optimizer"
            fitness((np.random.rand(dim) + np.random.default_rng().random(dim) + random.random()) / 3)
"""


def study(lab, **keys):
    algorithms = [{"name": "random", "population": 3}]
    datasets = [{"path": lab.folder / "wine.csv"}]
    return {"seeds": 2, "budget": {"evaluations": 6}, "datasets": datasets, "algorithms": algorithms, **keys}


def test_fitness_and_judges_score_as_scikit_learn_does(lab):
    judges = [SVC(C=10), make_pipeline(StandardScaler(), LogisticRegression())]
    keys = {"fitness": {"model": {"python": "sklearn.svm:SVC", "C": 0.1}, "alpha": 1}, "judges": judges}
    results = swarmsift.run(study(lab, **keys), lab.folder / "out", threads=1, progress=False)
    assert list(results.judges["judge"]) == ["SVC C=10"] * 2 + ["Pipeline"] * 2

    table = pd.read_csv(lab.folder / "wine.csv")
    y = table.pop(table.columns[-1]).to_numpy()
    for run in results.runs.itertuples():
        roles = pd.read_csv(lab.folder / "out/splits/wine.csv", dtype=str)[f"seed_{run.seed}"]
        test = (roles == "test").to_numpy()
        X = table[run.selected_names].to_numpy()
        X = MinMaxScaler().fit(X[~test]).transform(X)
        folds = PredefinedSplit(roles[~test].astype(int))
        assert run.fitness == pytest.approx(
            np.mean(cross_val_predict(SVC(C=0.1), X[~test], y[~test], cv=folds) != y[~test])
        )
        expected = [model.fit(X[~test], y[~test]).score(X[test], y[test]) for model in [SVC(C=0.1), *judges]]
        judged = results.judges[results.judges["seed"] == run.seed]
        assert [run.accuracy, *judged["accuracy"]] == pytest.approx(expected)
        assert judged["auc"].between(0.5, 1).all()


def test_a_random_model_is_seeded_and_a_failing_judge_loses_no_run(lab):
    forest = RandomForestClassifier(2)
    judges = [forest, {"python": SVC, "c": 1}, LinearRegression]
    outcomes = []
    for threads in [1, 2]:
        with pytest.warns(UserWarning, match="4 of the judgements failed.*unexpected keyword argument 'c'"):
            results = swarmsift.run(
                study(lab, fitness={"model": forest}, judges=judges), threads=threads, progress=False
            )
        outcomes.append((results.runs.to_csv(), results.judges.to_csv()))
    assert outcomes[0] == outcomes[1]
    assert (len(results.runs), len(results.judges), len(results.failures)) == (2, 2, 0)
    assert "is a regressor" in results.judge_failures["reason"].iloc[-1]


def test_a_model_leaves_a_python_optimizer_undisturbed(lab):
    for folder, owner, code in [("m", "model", NOISY), ("o", "optimizer", WALK)]:
        lab.write(f"{folder}/{owner}.py", code)
        lab.write(f"{folder}/helper.py", f"OWNER = '{owner}'")
    runs = []
    for model in ["'naive-bayes'", "{ python = 'm/model.py:Noisy' }"]:
        lab.study("o/optimizer.py:optimize", seeds=2, budget="evaluations = 12", top=f"[fitness]\nmodel = {model}")
        runs.append([(run["selected"], run["fitness"], run["accuracy"]) for run in lab.run()])
    assert runs[0] == runs[1]


def test_a_failing_fitness_fails_its_runs_and_a_study_file_needs_permission(lab):
    lab.write("bad.py", "class Bad:\n def fit(self, X, y): raise ValueError('no luck')\n def predict(self, X): pass")
    lab.study("name = 'gwo'", "optimizers.py:jaya", seeds=1, top="[fitness]\nmodel = { python = 'bad.py:Bad' }")
    assert lab.run(status=1) == []
    assert ["the model `bad.py:Bad` failed: ValueError: no luck" in reason for reason in lab.failures()] == [True] * 2
    lab.study("name = 'gwo'", top="judges = [{ python = 'bad.py:Bad' }]")
    assert "--allow-commands" in lab.command("run study.toml --out refused", 2).stderr


def test_a_worker_takes_other_numbers_than_its_study_has_but_no_other_text(lab):
    def write(name, kernel, C):
        model = f"{{ python = 'sklearn.svm:SVC', kernel = '{kernel}', C = {C} }}"
        top = f"judges = [{model}, {{ python = 'sklearn.svm:SVC', kernel = 'rbf', C = -1 }}, 'lda']"
        fitness = "[fitness]\nmodel = { python = 'sklearn.naive_bayes:GaussianNB' }"
        lab.study(
            "name = 'random'\npopulation = 3", seeds=2, budget="evaluations = 6", top=f"{top}\n{fitness}", name=name
        )

    write("offered.toml", "linear", 1)
    write("study.toml", "linear", 10)
    write("other.toml", "poly", 1)
    lab.start("coordinator --state state --listen 127.0.0.1:0 --dispatch masks")
    lab.command(f"health {ACCESS} --wait 2m")
    lab.start(f"worker {ACCESS} --threads 1 --python-from offered.toml")
    lab.command(f"submit other.toml {ACCESS}")
    assert "2 judgements failed" in lab.command(f"submit study.toml {ACCESS} --wait --out remote", 1).stderr
    lab.wait_for(lambda: lab.status()["studies"][0]["judgements"] == {"total": 6, "finished": 2, "failed": 2})
    assert [code["name"] for code in lab.status()["studies"][0]["missing_code"]] == ["sklearn.svm:SVC"]

    lab.run(status=1)
    for name in ["runs.csv", "judges.csv", "judge-failures.csv"]:
        assert lab.read(f"remote/{name}") == lab.read(f"results/{name}") != ""
