"""What some operations talk to: real servers on loopback, as the tests start them."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from timings.operations import JOBS_URL, RUN, RUN_ON_S3
from voxtune.features.hub import files_of
from voxtune.method.discovery import load_input

sys.path.append(str(Path(__file__).parents[2] / "tests"))


@contextmanager
def _head() -> Iterator[None]:
    from support.ray_nodes import ray_cluster

    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    with ray_cluster(os.process_cpu_count(), dashboard=True, PATH=path) as cluster:
        os.environ.update(cluster.env | {JOBS_URL: cluster.jobs_url})
        yield


@contextmanager
def _s3() -> Iterator[None]:
    """SeaweedFS, with the finished run in it."""
    from support.s3 import seaweedfs

    (folder := Path("s3").absolute()).mkdir()
    bucket, prefix = RUN_ON_S3.removeprefix("s3://").split("/")
    with seaweedfs(folder) as (client, settings):
        for file in filter(Path.is_file, RUN.rglob("*")):
            client.put_object(Bucket=bucket, Key=f"{prefix}/{file.relative_to(RUN)}", Body=file.read_bytes())
        os.environ.update(settings)
        yield


@contextmanager
def _hub() -> Iterator[None]:
    """The download would time the network, so it comes first."""
    for name in ("wav2vec2", "whisper"):
        files_of(load_input(name).model)
    yield


SERVERS = {"": nullcontext, "head": _head, "s3": _s3, "hub": _hub}
