import numpy as np
import pytest
from sklearn.linear_model import Ridge

from support.in_process import run_in_process
from support.tables import saved, table_study, voices
from voxtune_trainables.vectors.dense import affine
from voxtune_trainables.vectors.ridge import solve_ridge, view_shares


@pytest.mark.parametrize("width", [4, 60], ids=["primal", "dual"])
def test_the_closed_form_equals_scikit_learn_refitted_without_each_speaker(width):
    rng = np.random.default_rng(0)
    values, targets = rng.normal(size=(30, width)), rng.normal(size=(30, 3))
    weights, group = rng.uniform(0.2, 2, 30), rng.integers(12, size=30)
    design = np.column_stack([values, np.full(30, 10**0.5)])

    def reference(seen):
        return Ridge(0.7, fit_intercept=False).fit(design[seen], targets[seen], weights[seen]).predict(design)

    ridge = solve_ridge(values, targets, weights, group, 0.7)
    np.testing.assert_allclose(affine(values, ridge.weights), reference(group >= 0), atol=1e-9)
    for own in np.unique(group):
        np.testing.assert_allclose(ridge.unseen[group == own], reference(group != own)[group == own], atol=1e-9)


def test_a_narrow_view_weighs_as_much_as_a_wide_one():
    np.testing.assert_allclose(view_shares((2, 6), np.array([0, 2, 3, 4, 5])) ** 2, [1 / 2, *[1 / 8] * 4])


def scores(table, methods, folder, **sections):
    study = table_study(saved(table, folder / "t.csv"), methods, final_models=False, **sections)
    return (
        run_in_process(study, folder / "out").curves.query("metric == 'uar' and level == 'recording'")["value"].tolist()
    )


def test_the_pool_helps_where_the_classes_are_clusters(tmp_path):
    table = voices(speakers=300, rows=1, width=40, distance=0)
    table.iloc[:, 2:] += 0.7 * (table["label"] == "ill").to_numpy()[:, None]
    protocol = {"budgets": [4], "repeats": 3}
    alone, *others = scores(table, ["probe", "self-training", "label-spreading"], tmp_path, protocol=protocol)
    assert min(others) > alone + 0.03


def test_the_search_repairs_a_bad_default(tmp_path):
    """The class shows only in the difference of two columns, which a strong penalty cannot reach."""
    table = voices(speakers=120, rows=1, distance=0)
    table["F1"] = table["F0"] + 0.3 * (table["label"] == "ill") + 0.05 * table["F1"]
    entries = [
        {"method": "probe", "name": "bad", "params": {"alpha": 100}},
        {"method": "probe", "params": {"alpha": {"log": [0.01, 100], "default": 100}}},
    ]
    bad, repaired = scores(table, entries, tmp_path, trials=12, protocol={"budgets": ["all"]})
    assert bad < 0.7 < 0.9 < repaired
