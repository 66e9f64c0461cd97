"""Rows that a model must not see change nothing about it."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import drymodel
from drymodel.workflows.evaluate import evaluate
from drymodel.workflows.export import export

LINE = {"type": "formula", "formula": "p + q*a + r*b"}
MODELS = {
    "ann": {"type": "mlp", "neurons": {"try": [2, 3]}, "restarts": 2, "epochs": 15},
    "br": {"type": "mlp", "neurons": 3, "trainer": "br", "epochs": 15, "ensemble": 2},
    "anfis": {"type": "anfis", "memberships": 2, "epochs": 10},
    "rbf": {"type": "rbf", "neurons": 5},
    "line": LINE,
    "committee": {"type": "committee", "members": ["ann", "anfis", "line"]},
    "greedy": {**LINE, "fit_on": ["train", "validation", "test"]},
}


def saved_models(run):
    return {fit.model: (run.path / fit.file).read_bytes() for fit in run.manifest.fits}


@pytest.mark.parametrize("data", [{}, {"group": "well"}], ids=["rows", "wells"])
def test_holdout_and_test_targets_change_no_weight_unless_fit_on_names_them(
    fit_table, smooth, data
):
    run = fit_table(smooth, MODELS, data=data)
    subset = run.table("data")["subset"]

    def changed_by(rows, column="y"):
        spoilt = smooth.assign(**{column: smooth[column] + 100 * (subset == rows)})
        other = fit_table(spoilt, MODELS, data=data)
        return {name for name, saved in saved_models(other).items() if saved != before[name]}

    before = saved_models(run)
    assert changed_by("holdout") == changed_by("holdout", "a") == set()
    assert changed_by("test") == {"greedy"}
    assert changed_by("train") == set(MODELS)


def test_seen_marks_exactly_the_subsets_that_a_model_was_fitted_on(fit_table, smooth):
    metrics = fit_table(smooth, {"line": LINE, "greedy": MODELS["greedy"]}).metrics
    seen = metrics[metrics["seen"]].groupby("model")["subset"].agg(set)
    assert seen["line"] == {"train", "fitted", "all"}
    assert seen["greedy"] == {"train", "validation", "test", "fitted", "all"}


def test_cross_validation_equals_least_squares_with_each_well_left_out(fit_table, smooth):
    run = fit_table(smooth, {"line": LINE}, split="none", crossval={"leave_out": ["well"]})
    design = np.column_stack([np.ones(len(smooth)), smooth[["a", "b"]]])
    errors, naive = [], []
    for well in smooth["well"].unique():
        out = (smooth["well"] == well).to_numpy()
        solution = np.linalg.lstsq(design[~out], smooth["y"][~out])[0]
        errors += list(design[out] @ solution - smooth["y"][out])
        naive += list(smooth["y"][~out].mean() - smooth["y"][out])
    pooled = run.scores("y")["line"]["crossval"]
    expected = np.sqrt(np.mean(np.square([errors, naive]), axis=1))
    assert_allclose([pooled["rmse"], pooled["baseline_rmse"]], expected, rtol=1e-7)
    assert len(run.table("crossval")) == 8


def test_a_folds_own_targets_reach_neither_its_search_nor_its_fit(fit_table, smooth):
    def left_out(frame):
        run = fit_table(frame, {"ann": MODELS["ann"]}, crossval={"leave_out": ["well"]})
        return run.table("crossval_predictions").query("fold == 'well=W3'")["predicted"].tolist()

    assert left_out(smooth) == left_out(smooth.assign(y=smooth["y"] + 9 * (smooth["well"] == "W3")))


def test_grouped_data_is_cross_validated_by_default_on_all_but_the_holdout(fit_table, smooth):
    run = fit_table(smooth, {"line": LINE}, data={"group": "well"})
    left_out, data = run.table("crossval_predictions"), run.table("data")
    assert set(left_out["row"]) == set(data["row"][data["subset"] != "holdout"])
    assert left_out["fold"].nunique() == 5
    assert left_out.groupby(data["well"][left_out["row"]].to_numpy())["fold"].nunique().max() == 1


def test_a_fold_whose_text_level_is_seen_nowhere_else_is_skipped_with_the_reason(fit_table, smooth):
    frame = smooth.assign(clay=np.where(smooth["well"] == "W0", "rare", "usual"))
    run = fit_table(frame, {"line": LINE}, ("a", "b", "clay"), crossval={"leave_out": "well"})
    assert len(run.table("crossval")) == 7
    assert "well=W0: clay 'rare' is seen nowhere else" in run.manifest.notes["crossval"][0]


def test_the_default_model_is_never_chosen_by_rows_it_was_fitted_on(fit_table, smooth):
    flexible = {"type": "anfis", "epochs": 5, "fit_on": ["train", "validation"]}
    run = fit_table(smooth, {"flexible": flexible, "line": LINE})
    scores = run.scores("y")
    assert scores["flexible"]["validation"]["rmse"] < scores["line"]["validation"]["rmse"]
    assert run.default_model("y").model == "line"


def test_evaluating_on_the_training_file_does_not_pass_for_unseen(fit_table, smooth, tmp_path):
    run = fit_table(smooth, {"line": LINE})
    fresh = pd.DataFrame({"a": [0.5, 1.5], "b": [1.0, 0.2], "y": [4.4, 4.9]})
    fresh.to_csv(tmp_path / "fresh.csv", index=False)
    assert evaluate(run, tmp_path / "table.csv").metrics["seen"].all()
    scored = evaluate(run, tmp_path / "fresh.csv").metrics.iloc[0]
    assert not scored["seen"]
    assert scored["mae"] == pytest.approx(
        (run.predict(fresh)["y_predicted"] - fresh["y"]).abs().mean()
    )


def test_a_model_trained_elsewhere_is_not_the_default_and_travels_with_its_run(
    fit_table, smooth, tmp_path
):
    first = fit_table(smooth, {"anfis": {"type": "anfis", "epochs": 5}}, split="none")
    export(first, "fis", tmp_path / "m.fis", "anfis", "y")
    loaded = {"type": "anfis", "fis": str(tmp_path / "m.fis"), "epochs": 0}
    run = fit_table(smooth, {"loaded": loaded, "line": LINE})
    assert run.default_model("y").model == "line"
    (tmp_path / "m.fis").unlink()
    again = drymodel.train(run.path / "config.yaml", tmp_path, report=False)
    assert again.metrics.equals(run.metrics)


@pytest.mark.parametrize("weights", ["convex", "linear"])
def test_a_folds_own_targets_do_not_reach_the_committee_that_predicts_it(
    fit_table, smooth, weights
):
    models = {"line": LINE, "flat": {"type": "formula", "formula": "p + q*b"}}
    models["both"] = {"type": "committee", "weights": weights}

    def left_out(frame):
        table = fit_table(frame, models, crossval={"leave_out": "well"}).table(
            "crossval_predictions"
        )
        return table.query("fold == 'well=W3' and model == 'both'")["predicted"].tolist()

    assert left_out(smooth) == left_out(smooth.assign(y=smooth["y"] + 9 * (smooth["well"] == "W3")))


@pytest.mark.parametrize(("wander", "folds"), [(1, 3), (200, 9)])
def test_a_logged_condition_never_splits_a_curve_between_folds(sludge, tmp_path, wander, folds):
    config = sludge()
    table = pd.read_csv(config["data"]["path"])
    table["batch_g"] += np.random.default_rng(0).normal(0, wander, len(table))
    table.to_csv(tmp_path / "logged.csv", index=False)
    run = drymodel.train(config, tmp_path, report=False, data=tmp_path / "logged.csv")
    left_out = run.table("crossval_predictions")
    assert left_out["fold"].nunique() == folds
    assert left_out.groupby(table["curve"][left_out["row"]].to_numpy())["fold"].nunique().max() == 1


def test_new_drying_rows_need_only_the_inputs_and_the_target(sludge, tmp_path):
    run = drymodel.train(sludge(), tmp_path, report=False)
    rows = pd.DataFrame({"time_min": [7, 9], "batch_g": [75, 75], "mr": [0.85, 0.8]})
    rows.to_csv(tmp_path / "new.csv", index=False)
    expected = (run.predict(rows)["mr_predicted"] - rows["mr"]).abs().mean()
    assert evaluate(run, tmp_path / "new.csv").metrics["mae"][0] == pytest.approx(expected)


def test_replicates_whose_batch_was_weighed_are_left_out_together(sludge, tmp_path):
    config = sludge()
    table = pd.read_csv(config["data"]["path"])
    table["batch_g"] = table.groupby("curve")["reading_g"].transform("first")
    table.to_csv(tmp_path / "weighed.csv", index=False)
    run = drymodel.train(config, tmp_path, report=False, data=tmp_path / "weighed.csv")
    assert table["batch_g"].nunique() == 9
    assert run.table("crossval")["fold"].nunique() == 3
    assert run.rows.samples("mr").units().max() == 2


def test_no_output_overwrites_a_file_in_the_folder_of_data(sludge, tmp_path):
    config, data = sludge(), tmp_path / "data" / "all.csv"
    data.parent.mkdir()
    pd.read_csv(config["data"]["path"]).to_csv(data, index=False)
    run = drymodel.train(config, tmp_path, report=False, data=data.parent)
    with pytest.raises(drymodel.InputError, match="overwrite"):
        export(run, "python", data, None, "mr")
