"""A process that tries the tracking URI and the login once, and prints why they fail. It writes nothing."""

import gc
import json
import sys

import sqlalchemy
from mlflow import MlflowClient

from voxtune.tracking.orders import reason_of
from voxtune.tracking.store import check_active


def main() -> None:
    gc.freeze()  # or the exit would look through all of MLflow for garbage
    uri, name = json.load(sys.stdin)
    try:
        if uri.startswith(("postgresql", "mysql", "mssql")):  # MLflow would try for minutes
            sqlalchemy.create_engine(uri).connect().close()
        client = MlflowClient(uri)
        client.search_experiments(max_results=1)
        if name and (experiment := client.get_experiment_by_name(name)):
            check_active(experiment)
    except Exception as error:
        print(reason_of(error))
        sys.exit(1)


if __name__ == "__main__":
    main()
