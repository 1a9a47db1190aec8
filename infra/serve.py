"""Runs MLflow with logins, PostgreSQL and an S3 server until Ctrl-C or SIGTERM. docs/server.md has the settings."""

import argparse
import os
import signal
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from typing import NoReturn

from servers.archive import restore
from servers.errors import SettingError, reported
from servers.postgres import Postgres
from servers.s3 import S3
from servers.tracking import Mlflow

_SERVERS = ("postgres", "s3", "mlflow")
_STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def serve(folder: Path, only: list[str], backup: Path | None, only_check: bool) -> None:
    # Every setting is checked before anything is made.
    postgres = Postgres() if "postgres" in only else None
    s3 = S3() if "s3" in only else None
    mlflow = Mlflow() if "mlflow" in only else None
    if backup and not backup.is_file():
        raise SettingError(f"{backup} is not a file")
    if only_check:
        return
    os.umask(0o077)
    with ExitStack() as stack:
        servers = []
        if postgres or s3:
            folder.mkdir(parents=True, exist_ok=True)
        if postgres:
            servers.append(stack.enter_context(postgres.serving(folder / "postgres")))
        if s3:
            servers.append(stack.enter_context(s3.serving(folder / "s3")))
        if backup:
            print(f"Restored the database and {restore(backup, Postgres(), S3())} artifacts.", flush=True)
        if mlflow:
            servers.append(stack.enter_context(mlflow.serving()))
        print(f"Ready: MLflow is at {mlflow.address.url}" if mlflow else "Ready.", flush=True)
        while True:
            for server in servers:
                server.check()
            time.sleep(0.2)


def _stop(*_: object) -> NoReturn:
    for stop in _STOPS:  # a second signal would cut the servers' shutdown short
        signal.signal(stop, signal.SIG_IGN)
    sys.exit(0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the database and the artifacts are kept")
    parser.add_argument("--only", nargs="+", choices=_SERVERS, default=_SERVERS, help="start only these")
    parser.add_argument("--restore", type=Path, metavar="FILE", help="first fill a new folder from this backup")
    parser.add_argument("--check", action="store_true", help="check the settings, and start nothing")
    arguments = parser.parse_args()
    for stop in _STOPS:
        if signal.getsignal(stop) is not signal.SIG_IGN:  # as under nohup
            signal.signal(stop, _stop)
    with reported():
        if sys.platform != "linux":
            raise SettingError("this script needs Linux; elsewhere use infra/compose.yaml")
        serve(arguments.folder.absolute(), arguments.only, arguments.restore, arguments.check)


if __name__ == "__main__":
    main()
