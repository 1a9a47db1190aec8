"""A process that tries the tracking URI and the login once, and prints why they fail. It writes nothing."""

import sys

import sqlalchemy
from mlflow import MlflowClient

from voxtune.tracking.orders import reason_of


def main() -> None:
    uri = sys.stdin.read()
    try:
        if uri.startswith(("postgresql", "mysql", "mssql")):  # MLflow would try for minutes
            sqlalchemy.create_engine(uri).connect().close()
        MlflowClient(uri).search_experiments(max_results=1)
    except Exception as error:
        print(reason_of(error))
        sys.exit(1)


if __name__ == "__main__":
    main()
