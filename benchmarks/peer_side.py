"""Nkululeko's side of peer.py, which runs it in that tool's own environment as: peer_side.py JOB.json FORM

It is scripted to be as fast as its API allows. The imports are paid once, and a forked process on each core takes
a share of the files, then one cell after another. Intervals and plots cannot be switched off in an
experiment, so there are two forms:

  experiments  a whole experiment for each cell, as `python -m nkululeko.nkululeko` runs it
  bare         an experiment's data, features, scaling and SVM, and none of its intervals, plots or stored models
"""

import configparser
import importlib
import json
import multiprocessing
import os
import sys
from pathlib import Path

os.environ |= {"OMP_NUM_THREADS": "1", "MPLBACKEND": "agg"}

import pandas as pd
from nkululeko.experiment import Experiment
from nkululeko.models.model_svm import SVM_model
from nkululeko.nkululeko import doit

JOB, FORM = json.loads(Path(sys.argv[1]).read_text()), sys.argv[2]
ROOT, STORE, N_CORES = Path(JOB["root"]) / FORM, Path(JOB["store"]), len(os.sched_getaffinity(0))
FEATURES = {  # the module, and the settings; it counts wav2vec2's layers back from the twelfth
    "egemaps": ("feats_opensmile", {"type": ["os"], "set": "eGeMAPSv02"}),
    "wav2vec2": ("feats_wav2vec2", {"type": ["wav2vec2-base-960h"], "wav2vec2.layer": 12 - 3}),
}
MODULE, SETTINGS = FEATURES[JOB["input"]]


def configured(name: str, data: Path, store: Path, split: dict[str, object]) -> configparser.ConfigParser:
    config = configparser.ConfigParser(interpolation=None)
    config["EXP"] = {"root": ROOT, "name": name, "store": os.path.relpath(store, ROOT / name) + "/", "save": False}
    config["DATA"] = {"databases": ["d"], "d": data, "d.type": "csv", "target": "label", **split}
    config["DATA"]["no_reuse"] = "True"  # of the split, not of the features
    config["FEATS"] = SETTINGS | {"scale": "standard"}
    config["MODEL"] = {"type": "svm", "C_val": 1, "class_weight": True, "n_jobs": 1, "device": "cpu"}
    return config


def loaded(config: configparser.ConfigParser) -> Experiment:
    experiment = Experiment(config)
    experiment.load_datasets()
    return experiment


def extract(share: int) -> Path:
    """The file in which it caches the features of one core's share."""
    pd.read_csv(JOB["data"])[share::N_CORES].to_csv(data := ROOT / f"share-{share}.csv", index=False)
    store = ROOT / f"store-{share}"
    loaded(configured(f"share-{share}", data, store, {})).datasets["d"].extract_features(SETTINGS["type"])
    (cached,) = store.glob("*.pkl")
    return cached


def predictions(number: int) -> pd.DataFrame:
    cell = JOB["cells"][number]
    split = {"d.split_strategy": "speakers_stated", "d.train": cell["labelled"], "d.test": cell["test"]}
    config = configured(name := f"cell-{number}", JOB["data"], STORE, split)
    if FORM == "experiments":
        with (ini := ROOT / f"{name}.ini").open("w") as file:
            config.write(file)
        doit(ini)
        (saved,) = (ROOT / name / "results").rglob("*.csv")
        return pd.read_csv(saved)[["file", "predicted"]].assign(**cell["id"])
    experiment = loaded(config)
    experiment.fill_train_and_tests()
    experiment.extract_feats()
    model = SVM_model(experiment.df_train, experiment.df_test, experiment.feats_train, experiment.feats_test)
    model.train()
    predicted = experiment.label_encoder.inverse_transform(model.get_predictions()[0])
    return pd.DataFrame({"file": model.feats_test.index.get_level_values("file"), "predicted": predicted, **cell["id"]})


def main() -> None:
    ROOT.mkdir(parents=True)
    importlib.import_module(f"nkululeko.feat_extract.{MODULE}")
    with multiprocessing.get_context("fork").Pool(N_CORES) as pool:
        if not STORE.exists():
            STORE.mkdir()
            shares = pool.map(extract, range(N_CORES))
            pd.concat(map(pd.read_pickle, shares)).to_pickle(STORE / shares[0].name)
        pd.concat(pool.map(predictions, range(len(JOB["cells"])), chunksize=1)).to_csv(ROOT / "predictions.csv")


if __name__ == "__main__":
    main()
