"""SeaweedFS, which holds MLflow's artifacts behind an S3 interface."""

import secrets
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from servers.certificate import self_signed
from servers.processes import Server, in_memory, path_of, program, running
from servers.settings import LOOPBACK, Address, secret

BUCKET = "mlflow"
_ACCESS_KEY, _REGION = "voxtune", "us-east-1"
_PARTS = ("master", "volume", "filer")


@dataclass(frozen=True)
class S3:
    address: Address = field(default_factory=lambda: Address.read("VOXTUNE_S3_ADDRESS", 8333))
    secret_key: str = field(default_factory=lambda: secret("VOXTUNE_S3_SECRET"), repr=False)

    @property
    def variables(self) -> dict[str, str]:
        """What boto3 reads. SeaweedFS takes its one login from the same two keys."""
        login = {"AWS_ACCESS_KEY_ID": _ACCESS_KEY, "AWS_SECRET_ACCESS_KEY": self.secret_key}
        return login | {"AWS_ENDPOINT_URL": self.address.url, "AWS_DEFAULT_REGION": _REGION}

    def client(self, attempts: int = 4) -> Any:
        return boto3.client(
            "s3",
            endpoint_url=self.address.url,
            region_name=_REGION,
            aws_access_key_id=_ACCESS_KEY,
            aws_secret_access_key=self.secret_key,
            config=Config(proxies={}, retries={"mode": "standard", "total_max_attempts": attempts}),
        )

    @contextmanager
    def serving(self, folder: Path) -> Iterator[Server]:
        ports = _inner_ports()
        command = [program("weed", "seaweedfs"), "-logtostderr", "server", "-dir=.", f"-ip={LOOPBACK}"]
        command += ["-master.peers=none", "-master.telemetry=false", "-master.volumeSizeLimitMB=1024"]
        command += ["-volume.max=10000", "-volume.preStopSeconds=0"]
        command += [f"-{name}={port}" for name, port in ports.items()]
        command += ["-s3", f"-s3.ip.bind={self.address.host}", f"-s3.port={self.address.port}"]
        command += ["-s3.iam=false", "-s3.port.iceberg=0", "-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"]
        command += ["-disableHttp"]  # the master's has no login, and hands out the tokens that the volumes ask for
        folder.mkdir(exist_ok=True)
        with in_memory(self_signed()) as certificate, _removing_sockets(ports):
            variables = self.variables | _inner_locks(path_of(certificate))
            variables["WEED_MASTER_VOLUME_GROWTH_COPY_1"] = "1"  # and not seven volumes at a time
            with running("SeaweedFS", self.address, command, variables, cwd=folder, pass_fds=[certificate]) as server:
                client = self.client(attempts=1)
                server.wait_until(lambda: _takes_objects(client))
                yield server


def _inner_ports() -> dict[str, int]:
    names = [*(f"{part}.port{kind}" for part in _PARTS for kind in ("", ".grpc")), "s3.port.grpc"]
    with ExitStack() as held:  # until all are chosen, so that they differ
        sockets = {name: held.enter_context(socket.create_server((LOOPBACK, 0))) for name in names}
        return {name: each.getsockname()[1] for name, each in sockets.items()}


@contextmanager
def _removing_sockets(ports: dict[str, int]) -> Iterator[None]:
    """SeaweedFS leaves one in /tmp for each gRPC port."""
    try:
        yield
    finally:
        for part in (*_PARTS, "s3"):
            with suppress(OSError):
                Path(f"/tmp/seaweedfs-{part}-grpc-{ports[f'{part}.port.grpc']}.sock").unlink()


def _inner_locks(certificate: str) -> dict[str, str]:
    """SeaweedFS's security.toml. Without it, any user of the machine could read the artifacts from the inner ports."""
    tokens = ("signing", "signing_read", "filer_signing", "filer_signing_read")
    settings = {f"jwt_{token}_key": secrets.token_hex(32) for token in tokens} | {"grpc_ca": certificate}
    settings |= {f"grpc_{part}_{half}": certificate for part in (*_PARTS, "s3", "client") for half in ("cert", "key")}
    return {f"WEED_{name.upper()}": value for name, value in settings.items()}


def _takes_objects(client: Any) -> bool:
    """S3 answers before the volumes behind it do."""
    with suppress(BotoCoreError, ClientError):
        if BUCKET not in [bucket["Name"] for bucket in client.list_buckets()["Buckets"]]:
            client.create_bucket(Bucket=BUCKET)
        client.put_object(Bucket=BUCKET, Key=".ready", Body=b"ready")
        client.delete_object(Bucket=BUCKET, Key=".ready")
        return True
    return False
