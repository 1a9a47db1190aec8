"""One holder at a time for a prefix on S3, by conditional writes. It needs no clock that machines agree on."""

import json
import secrets
import threading
import time
from contextlib import suppress
from typing import Any, Self

from botocore.exceptions import ClientError

from voxtune.data import s3
from voxtune.data.s3 import S3Path
from voxtune.errors import InputError, VoxtuneError, in_use

NAME = ".lease"
_SECONDS_BETWEEN_RENEWALS = 5
_SECONDS_TO_LAPSE = 20
_OUTRUN = ("PreconditionFailed", "ConditionalRequestConflict", "NoSuchKey")


class Lease:
    """Held within its block. A holder that has stopped renewing it loses it to the next who asks.

    `holder` names a copy of the prefix's content, whose user has made sure that no other process has that copy.
    So a lease in its own name is taken at once.
    """

    def __init__(self, place: S3Path, holder: str) -> None:
        self._place, self._object = place, place / NAME
        self._own = {"holder": holder, "turn": secrets.token_hex(8), "writer": ""}
        self._etag: str | None = None
        self._writing, self._ended = threading.Lock(), threading.Event()
        self._renewing = threading.Thread(target=self._keep, daemon=True)
        self._is_lost = False

    @property
    def wrote_last(self) -> bool:
        """Whether no other holder has changed the prefix since this one did."""
        return self._own["writer"] == self._own["holder"]

    def __enter__(self) -> Self:
        content, self._etag = self._read()
        self._own["writer"] = content.get("writer", "")
        if content.get("held") and content["holder"] != self._own["holder"]:
            deadline = time.monotonic() + _SECONDS_TO_LAPSE
            while time.monotonic() < deadline and self._read()[1] == self._etag:
                time.sleep(1)
        if not self._write(held=True):
            raise InputError(in_use(self._place))
        self._renewing.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._renewing.join()
        with suppress(VoxtuneError):  # it lapses by itself
            self._write(held=False)

    def renew_to_write(self) -> None:
        self._own["writer"] = self._own["holder"]
        self.renew()

    def renew(self) -> None:
        self._is_lost = self._is_lost or not self._write(held=True)
        self.check()

    def check(self) -> None:
        if self._is_lost:
            raise VoxtuneError(f"another voxtune has taken over {self._place} while this one was out of touch")

    def _keep(self) -> None:
        while not self._ended.wait(_SECONDS_BETWEEN_RENEWALS):
            with suppress(VoxtuneError):
                self.renew()

    def _read(self) -> tuple[dict[str, Any], str | None]:
        with s3.explained(self._place, writing=True):
            try:
                found = s3.client().get_object(Bucket=self._object.bucket, Key=self._object.key)
            except s3.client().exceptions.NoSuchKey:
                return {}, None
            return json.load(found["Body"]), found["ETag"]

    def _write(self, held: bool) -> bool:
        """False if someone else has written it since this did."""
        with self._writing, s3.explained(self._place, writing=True):
            content = self._own | {"held": held, "nonce": secrets.token_hex(8)}
            condition = {"IfNoneMatch": "*"} if self._etag is None else {"IfMatch": self._etag}
            try:
                self._etag = s3.client().put_object(
                    Bucket=self._object.bucket, Key=self._object.key, Body=json.dumps(content).encode(), **condition
                )["ETag"]
            except ClientError as error:
                if error.response["Error"].get("Code") not in _OUTRUN:
                    raise
                found, etag = self._read()
                if found.get("turn") != self._own["turn"]:
                    return False
                self._etag = etag  # an earlier write had arrived, though its answer had not
        return True
