"""MLflow, with logins. It passes artifacts to and from S3, so a client needs no other credential."""

import os
import re
import secrets
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from servers.errors import SettingError
from servers.postgres import NAME, Postgres
from servers.processes import Server, running
from servers.s3 import BUCKET, S3
from servers.settings import LOOPBACK, Address, secret

_SWITCHED_OFF = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_ENABLE_AI_GATEWAY": "false",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
}


def _public_urls() -> list[str]:
    urls = [url.removesuffix("/") for url in os.environ.get("VOXTUNE_MLFLOW_URLS", "").replace(",", " ").split()]
    if not all(re.fullmatch(r"https?://[\w.-]+(:[0-9]+)?", url) for url in urls):
        raise SettingError("VOXTUNE_MLFLOW_URLS must be addresses without a path, such as https://mlflow.example.org")
    return [url.lower() for url in urls]


def _workers() -> int:
    if not re.fullmatch(r"[1-9][0-9]*", count := os.environ.get("VOXTUNE_MLFLOW_WORKERS") or "1"):
        raise SettingError("VOXTUNE_MLFLOW_WORKERS must be a number of processes, such as 4")
    return int(count)


@dataclass(frozen=True)
class Mlflow:
    postgres: Postgres = field(default_factory=Postgres)
    s3: S3 = field(default_factory=S3)
    address: Address = field(default_factory=lambda: Address.read("VOXTUNE_MLFLOW_ADDRESS", 5000))
    admin_password: str = field(default_factory=lambda: secret("VOXTUNE_ADMIN_PASSWORD"), repr=False)
    public_urls: list[str] = field(default_factory=_public_urls)
    workers: int = field(default_factory=_workers)

    @contextmanager
    def serving(self) -> Iterator[Server]:
        self.postgres.connect().close()  # MLflow would retry for minutes, and then give a traceback
        options = {
            "app-name": "basic-auth",
            "backend-store-uri": f"postgresql+psycopg:///{NAME}",
            "artifacts-destination": f"s3://{BUCKET}",
            "host": self.address.host,
            "port": self.address.port,
            "workers": self.workers,
            # Under uvicorn, MLflow also serves an assistant that runs commands on this machine.
            "gunicorn-opts": "--threads 8 --graceful-timeout 10 --no-control-socket --log-level warning",
        }
        command = [sys.executable, "-P", "-m", "mlflow", "server", *(f"--{name}={v}" for name, v in options.items())]
        with running("MLflow", self.address, command, self._variables(), cwd="/") as server:
            server.wait_until(self._answers)
            yield server

    def _variables(self) -> dict[str, str]:
        own = [f"{name}{port}" for name in ("localhost", LOOPBACK, self.address.reachable_host) for port in ("", ":*")]
        hosts = own + [url.partition("://")[2] for url in self.public_urls]
        return {
            **self.postgres.variables,
            **self.s3.variables,
            **_SWITCHED_OFF,
            "MLFLOW_AUTH_CONFIG_PATH": str(Path(__file__).absolute().with_name("auth.ini")),
            "MLFLOW_AUTH_ADMIN_PASSWORD": self.admin_password,
            "MLFLOW_FLASK_SERVER_SECRET_KEY": secrets.token_hex(32),  # it signs only the sign-up form, so need not last
            "MLFLOW_SERVER_ALLOWED_HOSTS": ",".join(hosts),
            # The UI's own searches are POSTs, which MLflow refuses from a page that is neither local nor listed.
            "MLFLOW_SERVER_CORS_ALLOWED_ORIGINS": ",".join([self.address.url, *self.public_urls]),
        }

    def _answers(self) -> bool:
        connection = HTTPConnection(self.address.reachable_host, self.address.port, timeout=5)
        with suppress(OSError, HTTPException), closing(connection):
            connection.request("GET", "/health")
            return connection.getresponse().status == HTTPStatus.OK
        return False
