"""What the run tells the tracking process, and how that process is set up. Nothing here imports MLflow."""

import os
import re
from typing import Any

from pydantic import BaseModel

from voxtune.errors import InputError

FINISH = "finish"
# Relative to the output folder, whose own path may hold characters that a URI would misread.
EMBEDDED_URI = "sqlite:///mlflow.db"
# In the query, where a database's URI may have it, and after the login. SQLAlchemy takes one with a `/` unescaped.
_PASSWORDS = (
    re.compile(r"([?&;][^=&;\s]*(?:password|pwd|token|secret)[^=&;\s]*=)[^&;\s]*", re.IGNORECASE),
    re.compile(r"(://[^/:\s]*:)\S*(?=@)"),
)
_ADVICE = {
    "UNAUTHENTICATED": "Check the login in MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD.",
    "PERMISSION_DENIED": "If it is another user's, have it shared with you; a study can also take another `name`.",
}


class DatasetOrder(BaseModel):
    classes: tuple[str, ...]
    positive: str | None
    note: str


class MethodOrder(BaseModel):
    dataset: str
    method: str
    params: dict[str, Any]
    recipe: str  # changes when the parent run no longer describes the method
    cells: set[tuple[str, int, int]]  # budget, repeat and fold


class Orders(BaseModel):
    uri: str | None  # None: the embedded store
    experiment: str
    budget_unit: str
    trial_runs: bool
    upload_training_data: bool
    register_models: bool
    datasets: dict[str, DatasetOrder]
    methods: list[MethodOrder]

    @property
    def holds_back_training_data(self) -> bool:
        """From any server. One on localhost counts, since it may be a tunnel."""
        return self.uri is not None and not self.uri.startswith("sqlite:") and not self.upload_training_data


class Probe(BaseModel):
    """Asks the tracking process to try a store once, under these environment variables."""

    uri: str
    experiment: str
    settings: dict[str, str]


class Errand(BaseModel, ser_json_bytes="hex", val_json_bytes="hex"):
    """Asks it to mirror a folder, whose name need not be text."""

    folder: bytes
    orders: Orders


class Notice(BaseModel):
    """A line from the tracking process to the run."""

    ready: bool = False
    error: str = ""
    say: str = ""


def resolve_uri(given: str | None) -> str | None:
    """None for the embedded store, which an empty `given` asks for whatever the environment says."""
    uri = (os.environ.get("MLFLOW_TRACKING_URI") if given is None else given) or None
    if uri is not None and (uri.startswith("file:") or ("://" not in uri and uri != "databricks")):
        raise InputError("the tracking URI must be a server or a database, such as http://host:5000 or sqlite:///my.db")
    return uri


def without_passwords(text: str) -> str:
    for pattern in _PASSWORDS:
        text = pattern.sub(r"\1***", text)
    return text


def has_password(uri: str) -> bool:
    return any(pattern.search("".join(uri.split())) for pattern in _PASSWORDS)


def reason_of(error: Exception) -> str:
    """Its first line, without the library's inner errors or a password."""
    reason = re.split(r"\n| with exception ", without_passwords(str(error)))[0][:400] or type(error).__name__
    if advice := _ADVICE.get(getattr(error, "error_code", "")):
        return f"{reason.partition(' Response body')[0].rstrip('.')}. {advice}"
    return reason


def mlflow_environment() -> dict[str, str]:
    """The caller's environment, with MLflow's calls home switched off and its minutes of retries cut short."""
    defaults = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2", "MLFLOW_HTTP_REQUEST_TIMEOUT": "30"}
    fixed = {
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "MLFLOW_MODEL_CATALOG_URI": "",
        "MLFLOW_ENABLE_ASYNC_LOGGING": "false",
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    }
    return defaults | dict(os.environ) | fixed
