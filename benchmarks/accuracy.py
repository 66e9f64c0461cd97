"""Whole runs against known yardsticks: the noise of a smooth function, and real mud checks."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

import drymodel
from benchmarks.harness import reference_data, show

MUD_CONFIG = Path(__file__).parent.parent / "configs" / "mud.yaml"
SMOOTH = {
    "waves": lambda a, b, c: 5 + np.sin(2 * a) + b * c + np.exp(-a * b),
    "power law": lambda a, b, c: 3 * a**1.5 * b**0.7 / (1 + c) + 2,
}


def smooth_rows(folder: Path) -> Iterator[dict[str, object]]:
    net = {"type": "mlp", "neurons": 10}
    models = {trainer: {**net, "trainer": trainer} for trainer in ("lm", "br", "scg", "rprop")}
    models |= {"anfis": {"type": "anfis", "memberships": 2}}
    models |= {kind: {"type": kind} for kind in ("rbf", "correlation", "committee")}
    for seed, (name, function) in enumerate(SMOOTH.items()):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame(rng.uniform(0.5, 2.5, (600, 3)), columns=list("abc"))
        exact = function(*frame.to_numpy().T)
        frame["y"] = exact * rng.normal(1, 0.01, 600)
        frame.to_csv(folder / "smooth.csv", index=False)
        data = {"path": folder / "smooth.csv", "inputs": list("abc"), "targets": ["y"]}
        run = drymodel.train({"data": data | {"simulated": True}, "models": models}, folder, False)
        noise = 100 * np.abs(exact / frame["y"] - 1)[run.rows.within(["holdout"])].mean()
        scores = {model: found["holdout"]["mape"] for model, found in run.scores("y").items()}
        yield {"function": name, "the noise": noise, **scores}


def boosting(frame: pd.DataFrame, inputs: list[str], target: str) -> float:
    from sklearn.ensemble import HistGradientBoostingRegressor
    from sklearn.model_selection import PredefinedSplit, cross_val_predict

    peer = HistGradientBoostingRegressor(loss="absolute_error", random_state=0)
    folds = PredefinedSplit(frame["fold"])
    predicted = np.exp(cross_val_predict(peer, frame[inputs], np.log(frame[target]), cv=folds))
    return float(100 * np.abs(predicted / frame[target] - 1).mean())


def mud_rows(path: Path, folder: Path) -> Iterator[dict[str, object]]:
    """The shipped mud study, with each of the file's five folds of wells left out in turn."""
    config = yaml.safe_load(MUD_CONFIG.read_text(encoding="utf-8"))
    config["data"] |= {"path": path, "group": "well_id"}
    config["data"]["mud"] |= {"dial600": "dial600_deg", "dial300": "dial300_deg"}
    config["split"]["holdout"] = 0
    start = time.perf_counter()
    run = drymodel.train(config | {"crossval": {"leave_out": "fold"}}, folder, False)
    seconds = time.perf_counter() - start
    for target in run.targets:
        scores = {model: found["crossval"]["mape"] for model, found in run.scores(target).items()}
        peer = boosting(run.rows.frame, config["data"]["inputs"], target)
        fitted = {model: f"{scores[model]:.2f}" for model in run.model_names}
        yield {"target": target, **fitted, "boosting": f"{peer:.2f}", "seconds, all": seconds}


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        title = "Holdout AAPRE %, 600 simulated rows with 1% noise, default settings"
        show(title, smooth_rows(Path(name)))
        if data := reference_data():
            title = "AAPRE % on wells never seen: 2,663 real mud checks"
            show(title, mud_rows(data / "mud" / "marun.csv", Path(name)))


if __name__ == "__main__":
    main()
