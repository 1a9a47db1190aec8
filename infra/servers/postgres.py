"""PostgreSQL, which holds MLflow's runs, its registry and its logins."""

import os
import pwd
import shutil
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psycopg

from servers.errors import ServerError
from servers.processes import Server, environment, in_memory, path_of, program, running
from servers.settings import Address, secret

NAME = "mlflow"  # of the role and of the database


@dataclass(frozen=True)
class Postgres:
    address: Address = field(default_factory=lambda: Address.read("VOXTUNE_POSTGRES_ADDRESS", 5432))
    password: str = field(default_factory=lambda: secret("VOXTUNE_POSTGRES_PASSWORD"), repr=False)

    @property
    def variables(self) -> dict[str, str]:
        """What libpq reads. With these no URI holds the password, so none needs escaping or can show it."""
        where = {"PGHOST": self.address.reachable_host, "PGPORT": str(self.address.port), "PGDATABASE": NAME}
        return where | {"PGUSER": NAME, "PGPASSWORD": self.password}

    def connect(self, database: str = NAME) -> psycopg.Connection[tuple[Any, ...]]:
        host, port = self.address.reachable_host, self.address.port
        try:
            return psycopg.connect(
                host=host, port=port, dbname=database, user=NAME, password=self.password, autocommit=True
            )
        except psycopg.OperationalError as error:
            if "password authentication failed" in str(error):
                raise ServerError("VOXTUNE_POSTGRES_PASSWORD is not the password of this database") from None
            raise ServerError(f"PostgreSQL does not answer at {host}:{port}: {error}") from None

    @contextmanager
    def serving(self, folder: Path) -> Iterator[Server]:
        folder.mkdir(exist_ok=True)
        with _unprivileged(folder) as (data, options):
            if not (folder / "PG_VERSION").exists():
                self._initialise(data, options)
            command = [tool("postgres"), "-D", data, "-h", self.address.host, "-p", str(self.address.port)]
            command += ["-c", "unix_socket_directories=", "-c", "log_checkpoints=off"]
            # SIGTERM would wait for every client to leave.
            with running("PostgreSQL", self.address, command, {}, signal.SIGINT, **options) as server:
                probe = [tool("pg_isready"), "--quiet", "--dbname=postgres"]
                server.wait_until(lambda: subprocess.run(probe, env=environment(self.variables)).returncode == 0)
                with self.connect("postgres") as connection:
                    if not connection.execute("SELECT FROM pg_database WHERE datname = %s", [NAME]).rowcount:
                        connection.execute(f"CREATE DATABASE {NAME}")
                yield server

    def _initialise(self, data: str, options: dict[str, Any]) -> None:
        with in_memory(self.password.encode()) as password:
            os.fchown(password, options.get("user", -1), -1)
            command = [tool("initdb"), "-D", data, f"--username={NAME}", f"--pwfile={path_of(password)}"]
            command += ["--auth=scram-sha-256", "--encoding=UTF8", "--locale=C"]
            options = options | {"pass_fds": [*options["pass_fds"], password]}
            if subprocess.run(command, env=environment({}), stdout=subprocess.DEVNULL, **options).returncode:
                raise ServerError("initdb could not make the database; its messages are above")


def tool(name: str) -> str:
    """One of PostgreSQL's programs: that beside initdb, if there is one, since PATH may mix several versions."""
    if (initdb := shutil.which("initdb")) and (beside := Path(initdb).resolve().with_name(name)).exists():
        return str(beside)
    return program(name, "postgresql")


@contextmanager
def _unprivileged(folder: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """The path of the folder for PostgreSQL, which refuses to run as root, and the options of its processes."""
    if os.geteuid() != 0:
        yield str(folder), {"pass_fds": []}
        return
    try:
        account = pwd.getpwnam("postgres")
    except KeyError:
        account = pwd.getpwnam("nobody")
    os.chown(folder, account.pw_uid, account.pw_gid)
    # Through a descriptor the account reaches this folder, while those above it stay closed.
    descriptor = os.open(folder, os.O_RDONLY)
    identity = {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
    try:
        yield path_of(descriptor), identity | {"pass_fds": [descriptor], "cwd": "/"}
    finally:
        os.close(descriptor)
