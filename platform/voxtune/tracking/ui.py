"""Serving MLflow's UI for an output folder's embedded store."""

import os
import socket
import sqlite3
import sys
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import NoReturn
from urllib.parse import urlencode

from voxtune.errors import InputError
from voxtune.folder.layout import Folder
from voxtune.tracking.embedded import follow_folder
from voxtune.tracking.orders import EMBEDDED_URI, mlflow_environment

_HOST = "127.0.0.1"
_USUAL_PORTS = range(5000, 5020)


def serve_ui(root: Path | None, port: int | None) -> NoReturn:
    """Become MLflow's server for a folder's store, on loopback."""
    folder = Folder(root or _latest(Path("runs")))
    folder.marker()
    if not folder.mlflow_db.exists():
        raise InputError(f"{folder.root} has no mlflow.db, so it was tracked on a server; open that server's page")
    follow_folder(folder)
    port = _free_port([port] if port else _USUAL_PORTS)
    print(f"MLflow for {folder.root} is starting (Ctrl-C stops it; log: {folder.ui_log}). The curves are at:")
    print(f"http://{_HOST}:{port}/{_curves_page(folder)}", flush=True)
    options = {"backend-store-uri": EMBEDDED_URI, "host": _HOST, "port": port, "workers": 1}
    # Under uvicorn, MLflow also serves an assistant that runs commands for any user of this machine.
    options["gunicorn-opts"] = "--log-level warning"
    command = [sys.executable, "-P", "-m", "mlflow", "server", *(f"--{name}={v}" for name, v in options.items())]
    folder.state.mkdir(exist_ok=True)
    with folder.ui_log.open("w") as log:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(log.fileno(), stream.fileno())
    os.chdir(folder.root)
    os.execve(sys.executable, command, mlflow_environment())


def _curves_page(folder: Folder) -> str:
    """The charts of the latest experiment's parent runs. MLflow's front page leads to its pages for language models."""
    with closing(sqlite3.connect(folder.mlflow_db, timeout=60)) as db:
        (experiment_id,) = db.execute("SELECT MAX(experiment_id) FROM experiments").fetchone()
    view = {
        "workflowType": "machine_learning",
        "compareRunsMode": "CHART",
        "searchFilter": "tags.voxtune.kind='method'",
    }
    return f"#/experiments/{experiment_id}/runs?{urlencode(view)}"


def _latest(runs: Path) -> Path:
    stores = [store for root in runs.glob("*") if (store := Folder(root).mlflow_db).exists()]
    if not stores:
        raise InputError(f"there is no run in {runs}/; name its folder: voxtune ui FOLDER")
    return max(stores, key=lambda store: store.stat().st_mtime).parent


def _free_port(ports: Sequence[int]) -> int:
    for port in ports:
        with suppress(OSError), socket.create_server((_HOST, port)):
            return port
    raise InputError(f"port {ports[0]} is in use; choose another with --port")
