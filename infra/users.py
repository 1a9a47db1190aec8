"""Manages the MLflow server's users, logged in by MLFLOW_TRACKING_URI, _USERNAME and _PASSWORD. See docs/server.md."""

import argparse
import getpass
import os
import sys
from http import HTTPStatus
from typing import Any

import requests
from servers.errors import ServerError, SettingError, reported
from servers.settings import strong


class NotFoundError(SettingError):
    pass


def add(user: str) -> None:
    if ":" in user:
        raise SettingError("a user's name cannot hold a colon, which ends the name in an HTTP login")
    _call("POST", "2.0/mlflow/users/create", username=user, password=_new_password(user))


def password(user: str) -> None:
    new, own = _new_password(user), _variable("PASSWORD")  # MLflow asks for it again of those who change their own
    _call("PATCH", "2.0/mlflow/users/update-password", username=user, password=new, current_password=own)


def remove(user: str) -> None:
    _call("DELETE", "2.0/mlflow/users/delete", username=user)


def share(user: str, right: str, experiment: str | None, model: str | None) -> None:
    if model is not None:
        _call("GET", "2.0/mlflow/registered-models/get", name=model)  # a grant would accept a misspelt name
        grant = {"resource_type": "registered_model", "resource_id": model}
    else:
        found = _call("GET", "2.0/mlflow/experiments/get-by-name", experiment_name=experiment)
        grant = {"resource_type": "experiment", "resource_id": found["experiment"]["experiment_id"]}
    try:  # MLflow does not replace a grant
        _call("POST", "3.0/mlflow/users/permissions/revoke", username=user, **grant)
    except NotFoundError:
        if right == "none":
            raise
    if right != "none":
        _call("POST", "3.0/mlflow/users/permissions/grant", username=user, permission=right.upper(), **grant)


def _new_password(user: str) -> str:
    if not sys.stdin.isatty():
        return strong(sys.stdin.readline().rstrip("\r\n"), "the password on standard input")
    new = strong(getpass.getpass(f"New password for {user}: "), "that password")
    if new != getpass.getpass("Again: "):
        raise SettingError("the two passwords differ")
    return new


def _variable(name: str) -> str:
    if not (value := os.environ.get(variable := f"MLFLOW_TRACKING_{name}")):
        raise SettingError(f"{variable} is not set")
    return value


def _call(method: str, path: str, **fields: Any) -> Any:
    url = f"{_variable('URI').rstrip('/')}/api/{path}"
    # requests sends a login as Latin-1, and MLflow reads UTF-8.
    name, secret = (_variable(part).encode().decode("latin-1") for part in ("USERNAME", "PASSWORD"))
    query, body = (fields, None) if method == "GET" else (None, fields)
    try:
        answer = requests.request(method, url, auth=(name, secret), params=query, json=body, timeout=30)
    except requests.RequestException as error:  # its text holds the URI, which may hold a password
        raise ServerError(f"no answer at MLFLOW_TRACKING_URI ({type(error).__name__})") from None
    if answer.ok:
        return answer.json()
    if answer.status_code == HTTPStatus.UNAUTHORIZED:
        raise SettingError("MLflow refuses the login in MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD")
    try:
        message = answer.json()["message"]
    except ValueError, KeyError:
        message = answer.text[:200]
    kind = NotFoundError if answer.status_code == HTTPStatus.NOT_FOUND else SettingError
    raise (ServerError if answer.status_code >= 500 else kind)(f"MLflow answers: {message}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)

    def command(action: Any, text: str) -> argparse.ArgumentParser:
        own = commands.add_parser(action.__name__, help=text)
        own.add_argument("user")
        own.set_defaults(action=action)
        return own

    command(add, "add a user, whose password is asked for or read from standard input")
    command(password, "change a user's password")
    command(remove, "remove a user, and keep their runs")
    sharing = command(share, "set a user's right to an experiment or a registered model")
    sharing.add_argument("right", choices=("none", "read", "edit", "manage"))
    what = sharing.add_mutually_exclusive_group(required=True)
    what.add_argument("--experiment", help="the name of a study")
    what.add_argument("--model", help="the name of a registered model")
    arguments = vars(parser.parse_args())
    with reported():
        arguments.pop("action")(**arguments)


if __name__ == "__main__":
    main()
