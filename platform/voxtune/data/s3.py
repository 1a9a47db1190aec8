"""Objects on S3, or on a server that speaks its protocol, and their copies in the cache."""

import functools
import os
import posixpath
import shutil
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from voxtune import limits
from voxtune.data.cache import COPY, Cache, mark_used
from voxtune.data.threads import mapped
from voxtune.errors import InputError, VoxtuneError
from voxtune.files import replacing
from voxtune.hashing import digest, file_digest

THREADS = 16
_ATTEMPTS = 5
_SETTINGS = (
    "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE; for a public bucket, AWS_NO_SIGN_REQUEST=yes. "
    "For a server other than Amazon's, set AWS_ENDPOINT_URL too."
)
_connecting = threading.Lock()


@dataclass(frozen=True)
class Listing:
    """What the server has said of an object."""

    size: int
    etag: str
    modified: str


@dataclass(frozen=True)
class S3Path:
    """An address, with as much of a Path's interface as the readers need."""

    bucket: str
    key: str
    listing: Listing | None = field(default=None, compare=False)

    def __str__(self) -> str:
        return f"s3://{self.bucket}/{self.key}"

    def __truediv__(self, relative: str) -> S3Path:
        return S3Path(self.bucket, posixpath.normpath(f"/{self.key}/{relative}").lstrip("/"))

    @property
    def parent(self) -> S3Path:
        return self / ".."

    @property
    def name(self) -> str:
        return PurePosixPath(self.key).name or self.bucket

    @property
    def stem(self) -> str:
        return PurePosixPath(self.name).stem

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.key).suffix

    @property
    def as_prefix(self) -> str:
        """What the keys start with, if it is a folder."""
        return f"{self.key.rstrip('/')}/".lstrip("/")

    def copy(self) -> Path:
        """Its content on this machine. It must come from a listing."""
        return self._checked_copy if self._checked_copy.exists() else self._download()

    @functools.cached_property
    def _checked_copy(self) -> Path:
        cache = Cache.of_user()
        path, entry = cache.path(self._cache_key, COPY), cache.get(self._cache_key)
        if entry is None or not path.exists() or entry["hash"].tobytes().hex() != file_digest(path):
            return self._download()
        mark_used(path)
        return path

    @property
    def _cache_key(self) -> str:
        return digest("s3", client().meta.endpoint_url, str(self), repr(self.listing))

    def _download(self) -> Path:
        assert self.listing is not None
        cache = Cache.of_user()
        with explained(self), replacing(path := cache.path(self._cache_key, COPY)) as partial:
            _read(self, partial, IfMatch=self.listing.etag)
            cache.put(self._cache_key, {"hash": np.frombuffer(bytes.fromhex(file_digest(partial)), np.uint8)})
        return path


def listed(paths: Iterable[S3Path]) -> dict[S3Path, S3Path]:
    """Those that exist, each with its listing. A request answers for a thousand objects of one folder."""
    wanted, keys = set(paths), defaultdict(list)
    for path in wanted:
        keys[path.bucket, path.key.rpartition("/")[0]].append(path.key)

    def among(prefix: S3Path) -> list[S3Path]:
        return [path for path in objects(prefix, Delimiter="/") if path in wanted]

    prefixes = [S3Path(bucket, os.path.commonprefix(own)) for (bucket, _), own in keys.items()]  # noqa: RUF071
    return {path: path for found in mapped(among, prefixes, THREADS) for path in found}


def fetch(paths: Iterable[S3Path]) -> None:
    """Copy, side by side, those that come from a listing and are not too large for any use."""
    wanted = {path for path in paths if path.listing and path.listing.size <= limits.AUDIO_FILE_BYTES}
    list(mapped(S3Path.copy, wanted, THREADS))


def objects(prefix: S3Path, **options: str) -> Iterator[S3Path]:
    """All whose key starts with this one."""
    with explained(prefix):
        pages = client().get_paginator("list_objects_v2").paginate(Bucket=prefix.bucket, Prefix=prefix.key, **options)
        for own in (own for page in pages for own in page.get("Contents", ())):
            yield S3Path(prefix.bucket, own["Key"], Listing(own["Size"], own["ETag"], str(own["LastModified"])))


def get(source: S3Path, target: Path) -> None:
    """Whatever it holds now, past the cache. One that has been deleted is left out."""
    with explained(source), suppress(client().exceptions.NoSuchKey), replacing(target) as partial:
        _read(source, partial)


def put(source: Path, target: S3Path) -> None:
    with source.open("rb") as file, explained(target, writing=True):
        client().upload_fileobj(file, target.bucket, target.key)


def delete(path: S3Path) -> None:
    with explained(path, writing=True):
        client().delete_object(Bucket=path.bucket, Key=path.key)


def _read(source: S3Path, target: Path, **conditions: str) -> None:
    from botocore.exceptions import HTTPClientError, IncompleteReadError

    for attempts_left in reversed(range(_ATTEMPTS)):
        body = client().get_object(Bucket=source.bucket, Key=source.key, **conditions)["Body"]
        try:
            with closing(body), target.open("wb") as file:
                shutil.copyfileobj(body, file, 2**20)
            return
        except HTTPClientError, IncompleteReadError:  # boto3 retries a request, but not a body that breaks off
            if not attempts_left:
                raise


def client() -> Any:
    with _connecting:
        return _client_for(tuple((name, os.environ[name]) for name in os.environ if name.startswith("AWS_")))


@functools.lru_cache(maxsize=1)
def _client_for(settings: tuple[tuple[str, str], ...]) -> Any:
    """A notebook may set its credentials after a first failure."""
    import boto3
    from botocore import UNSIGNED
    from botocore.config import Config

    is_public = dict(settings).get("AWS_NO_SIGN_REQUEST", "").casefold() in ("yes", "true", "1")
    config = Config(
        signature_version=UNSIGNED if is_public else None,
        retries={"mode": "standard"} | ({} if "AWS_MAX_ATTEMPTS" in os.environ else {"total_max_attempts": _ATTEMPTS}),
        connect_timeout=10,
        max_pool_connections=THREADS,
    )
    try:
        return boto3.Session().client("s3", config=config)
    except ValueError as error:
        raise VoxtuneError(f"the settings for S3 are wrong ({error}). {_SETTINGS}") from error


@contextmanager
def explained(path: S3Path, writing: bool = False) -> Iterator[None]:
    """A failure of the server is no InputError, so that `skip_bad` never takes it for a bad file."""
    from botocore import exceptions

    try:
        yield
    except (exceptions.NoCredentialsError, exceptions.PartialCredentialsError, exceptions.ProfileNotFound) as error:
        _client_for.cache_clear()
        raise VoxtuneError(f"{path}: there are no credentials for S3 ({error}). {_SETTINGS}") from error
    except exceptions.ParamValidationError as error:
        raise InputError(f"{path} is no address on S3; give s3://BUCKET/KEY") from error
    except exceptions.ClientError as error:
        code, status = error.response["Error"].get("Code"), error.response["ResponseMetadata"].get("HTTPStatusCode")
        if code == "NoSuchBucket":
            raise InputError(f"{path}: there is no bucket {path.bucket!r}; check it and AWS_ENDPOINT_URL") from error
        if code in ("NoSuchKey", "PreconditionFailed"):
            raise VoxtuneError(f"{path} changed while it was being read; run the command again") from error
        actions = f"s3:ListBucket{', s3:PutObject, s3:DeleteObject' * writing} and s3:GetObject"
        advice = f"The credentials must allow {actions}. {_SETTINGS}" * (status in (401, 403))
        raise VoxtuneError(f"{path}: the S3 server answered {code}. {advice}".strip()) from error
    except exceptions.BotoCoreError as error:
        raise VoxtuneError(f"{path}: S3 failed ({error}); check the network and AWS_ENDPOINT_URL") from error
