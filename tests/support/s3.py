"""A real S3 server on loopback, and a proxy that makes it unreliable."""

import json
import re
import secrets
import socket
import socketserver
import subprocess
import threading
from contextlib import contextmanager, suppress
from itertools import takewhile

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from support.commands import free_port, wait_until

BUCKET = "clinic"


@contextmanager
def seaweedfs(folder):
    """Gives a client, and the environment in which voxtune finds the same server."""
    key, secret = secrets.token_hex(8), secrets.token_hex(16)
    identities = [
        {"name": "test", "credentials": [{"accessKey": key, "secretKey": secret}], "actions": ["Admin"]},
        {"name": "anonymous", "actions": ["Read:public", "List:public"]},
    ]
    (folder / "s3.json").write_text(json.dumps({"identities": identities}))
    names = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
    ports = {name: free_port() for name in names}
    command = ["weed", "server", "-ip=127.0.0.1", "-dir=.", "-s3", "-s3.config=s3.json", "-s3.port.iceberg=0"]
    command += ["-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-volume.max=50"]
    command += [f"-{name}={port}" for name, port in ports.items()]
    url = f"http://127.0.0.1:{ports['s3.port']}"
    config = Config(retries={"mode": "standard", "total_max_attempts": 4})  # it drops a few just after its start
    client = boto3.client("s3", endpoint_url=url, aws_access_key_id=key, aws_secret_access_key=secret, config=config)
    with (folder / "log").open("wb") as log:
        server = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)

    def takes_objects():
        assert server.poll() is None, (folder / "log").read_text()[-2000:]
        with suppress(BotoCoreError, ClientError):
            client.create_bucket(Bucket=BUCKET)
        with suppress(BotoCoreError, ClientError):
            return client.put_object(Bucket=BUCKET, Key="ready", Body=b"ready")

    try:
        wait_until(takes_objects)
        yield client, {"AWS_ENDPOINT_URL": url, "AWS_ACCESS_KEY_ID": key, "AWS_SECRET_ACCESS_KEY": secret}
    finally:
        server.kill()
        server.wait()


@contextmanager
def proxy(url, fault=lambda line, tries: None):
    """Gives its address, and the first lines of the requests so far. `fault` may answer `busy` or `cut` to one."""
    lines = []

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            if not (head := list(takewhile(bytes.strip, self.rfile))):
                return
            lines.append(line := head[0].decode())
            what = fault(line, lines.count(line))
            if what == "busy":
                self.wfile.write(b"HTTP/1.1 503 Slow Down\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
                return
            with socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2]))) as server:
                server.sendall(b"".join(head) + b"Connection: close\r\n\r\n")
                with server.makefile("rb") as stream:
                    answer = b"".join(takewhile(bytes.strip, stream)) + b"\r\n"
                    # Now and then SeaweedFS stays connected for a minute after a whole answer.
                    length = re.search(rb"Content-Length: (\d+)", answer)
                    answer += stream.read(int(length[1]) if length else -1)
            self.wfile.write(answer[:-100] if what == "cut" else answer)

    class Server(socketserver.ThreadingTCPServer):
        request_queue_size = 64

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}", lines
        finally:
            server.shutdown()
