"""Addresses that are safe to send."""

from voxtune.errors import InputError
from voxtune.tracking.orders import has_password


def refuse_secrets(address: str | None, option: str) -> None:
    """A submission's arguments show in the head's list of processes, and in Ray's record of the job."""
    if address and has_password(address):
        raise InputError(
            f"{option} holds a password, which others could read on the cluster. Leave it out: the head takes MLflow's "
            "from its own MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD or ~/.mlflow/credentials, and Ray "
            "takes its token from RAY_AUTH_TOKEN or ~/.ray/auth_token."
        )
