"""The recipe of Ray's documentation: a Tuner per search, OptunaSearch, reused actors, MLflowLoggerCallback.

Run by scheduler.py as: stock_recipe.py STUDY FOLDER
"""

import os
import sys
from pathlib import Path

import ray.cloudpickle
from ray import tune
from ray.air.integrations.mlflow import MLflowLoggerCallback
from ray.tune.search.optuna import OptunaSearch

import common
from voxtune.method.space import defaults
from voxtune.search import cluster


def objective(config, fits):
    tune.report({"uar": fits.score(config)})


def main(study: Path, folder: Path) -> None:
    folder.mkdir()
    os.chdir(folder)
    ray.cloudpickle.register_pickle_by_value(common)
    all_fits = common.Fits(study)
    with cluster.connected(None, cpus=2):  # only keeps Ray on loopback
        for number, cell in enumerate(all_fits.cells):
            fits, space = all_fits.of(cell), cell.configured.space
            results = tune.Tuner(
                tune.with_parameters(objective, fits=fits),
                param_space={name: tune.loguniform(each.low, each.high) for name, each in space.items()},
                tune_config=tune.TuneConfig(
                    search_alg=OptunaSearch(points_to_evaluate=[defaults(space)], seed=number),
                    metric="uar",
                    mode="max",
                    num_samples=cell.trials,
                    max_concurrent_trials=2,
                    reuse_actors=True,
                ),
                run_config=tune.RunConfig(
                    name=f"search-{number}",
                    storage_path=str(folder),
                    verbose=0,
                    callbacks=[MLflowLoggerCallback("sqlite:///mlflow.db", experiment_name="stock")],
                ),
            ).fit()
            if results.num_errors or len(results) != cell.trials:
                raise RuntimeError(results.errors)
            fits.predict(results.get_best_result().config)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
